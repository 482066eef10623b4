"""Everything after planning: estimate, merge and finish each picture's map, and steady each shot."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, islice

from .clips import Spool, UnsteadyFrame, steady
from .estimating import Backend, Estimates, Spending, estimate_together, pictures_at_once
from .merging import Boosted, Draft, finish, merge, resumable
from .notices import notify
from .ops import home_of
from .planning import ImagePlan
from .sampling import Sampler
from .tasks import SILENT, Callbacks, Networks, Task, base_of, shot_of


@dataclass(frozen=True)
class Pipeline:
    """keep_drafts: the maps are double estimates, from which patches can carry on."""

    networks: Networks
    snap_edges: bool
    callbacks: Callbacks = SILENT
    keep_drafts: bool = False

    def run(
        self, plans: Sequence[ImagePlan], tasks: Callable[[Iterable[int]], Iterator[Task]], spool: Spool
    ) -> Iterator[tuple[Boosted, bool]]:
        """Each shown picture's map, and whether all of its shot confirms a plain backdrop.

        tasks: gives the pictures of some rising numbers, as they are asked for.
        """
        spending = Spending([plan.whole for plan in plans], self.callbacks.progress)
        estimator = self.networks.estimator
        if isinstance(estimator, Backend):
            waiting = Sampler(estimator, self.networks, self.callbacks, spending).pruned_tasks(plans, tasks)
        else:
            waiting = tasks(range(len(plans)))
        estimated = self._estimated(waiting, spending)
        for _, shot in groupby(estimated, lambda each: shot_of(each[0].plan)):
            yield from self._finished_shot(shot, spool)
        self.callbacks.spent(spending.passes, spending.cost)

    def _estimated(self, tasks: Iterator[Task], spending: Spending) -> Iterator[tuple[Task, Estimates]]:
        estimator = self.networks.estimator
        for task in tasks:
            if isinstance(estimator, Backend):
                group = [task, *islice(tasks, pictures_at_once(task.left, estimator) - 1)]
                estimates = estimate_together([(each.shown, each.left) for each in group], estimator, spending.advance)
                yield from zip(group, estimates, strict=True)
            else:
                yield task, estimator(task.shown, task.left)

    def _finished_shot(self, shot: Iterator[tuple[Task, Estimates]], spool: Spool) -> Iterator[tuple[Boosted, bool]]:
        confirmations = []

        def finished(task: Task, estimates: Estimates) -> UnsteadyFrame:
            draft = task.merged or self._merged(task, estimates)
            depth = finish(draft, task.shown, self.networks.finder if self.snap_edges else None)
            framing = task.plan.base.framing
            own = task.start if depth.origin.is_own else None
            # The user's map knows better than the picture what its plain areas are.
            confirmations.append(not own and framing.confirms_backdrop(depth.values[None, None], task.shown))
            depth = resumable(depth, draft) if self.keep_drafts else depth
            return UnsteadyFrame(task.shown, depth, own, framing, home_of(depth.size, draft.values.device))

        first = next(shot)
        frames = (finished(*each) for each in chain([first], shot))
        is_still = first[0].plan.base.shot is None
        maps = (frame.depth for frame in frames) if is_still else steady(frames, self.snap_edges, spool)
        # By its first map, all of a shot has been seen.
        first_map = next(maps)
        has_backdrop = all(confirmations)
        if has_backdrop:
            notify("A plain backdrop, or a blank picture, was made flat and far. Turn flatten_blanks off to keep it.")
        yield from ((depth, has_backdrop) for depth in chain([first_map], maps))

    def _merged(self, task: Task, estimates: Estimates) -> Draft:
        maps = iter(estimates.maps)
        views = Estimates(task.plan.base, islice(maps, task.plan.base.passes), estimates.kind)
        base = base_of(task, views, self.networks, self.callbacks)
        return merge(task.shown, Estimates(task.plan.patches, maps, estimates.kind), self.networks.merger, base)
