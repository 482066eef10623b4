"""Everything after planning: estimate, merge and finish each picture's map, and steady each shot."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from typing import NamedTuple

from torch import Tensor

from .clips import Spool, UnsteadyFrame, spread_over, steady
from .depth_map import DepthMap
from .errors import DepthBoostError
from .estimating import Backend, Estimates, Estimator, Spending, estimate_together, pictures_at_once
from .merging import Boosted, Draft, Merger, draft_of, finish, merge, own_draft, resumable
from .notices import notify
from .ops import home_of
from .outlines import OutlineFinder
from .planning import ImagePlan, Level, Plan, Pruner, pruned


class Networks(NamedTuple):
    """All that has weights. In place of a backend, the estimates may come from elsewhere, such as another node."""

    estimator: Backend | Estimator
    merger: Merger
    finder: OutlineFinder


def _ignore(*_: object) -> None:
    pass


@dataclass(frozen=True)
class Callbacks:
    """Any of them may raise to cancel.

    plans: gets every image's plan, before the first pass.
    progress: gets the passes done, their total, and the latest raw map. The total falls as patches are dropped.
    spent: gets the passes that were made and their cost, after the last.
    base: gets each image's double estimate: its raw views, and their merge.
    frame_read: is called as a video's frame is decoded, which happens several times for each.
    frame_done: gets how many of a video's frames are finished.
    """

    plans: Callable[[Sequence[ImagePlan]], None] = _ignore
    progress: Callable[[int, int, Tensor], None] = _ignore
    base: Callable[[Estimates, Draft], None] | None = None
    frame_read: Callable[[], None] = _ignore
    frame_done: Callable[[int], None] = _ignore
    spent: Callable[[int, float], None] = _ignore


SILENT = Callbacks()


class Task(NamedTuple):
    """A picture as the network is shown it, and its number in the batch or the video.

    start: the user's own map, or a double estimate if the plan has none. merged: its draft, if that is complete.
    """

    number: int
    shown: Tensor
    plan: ImagePlan
    start: DepthMap | None = None
    merged: Draft | None = None

    @property
    def left(self) -> Plan:
        """What is still to be estimated."""
        return replace(self.plan.base, levels=()) if self.merged else self.plan.whole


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
        estimated = self._estimated(self._pruned(plans, tasks, spending), spending)
        for _, shot in groupby(estimated, lambda each: _shot_of(each[0].plan)):
            yield from self._finished_shot(shot, spool)
        self.callbacks.spent(spending.passes, spending.cost)

    def _pruned(
        self, plans: Sequence[ImagePlan], tasks: Callable[[Iterable[int]], Iterator[Task]], spending: Spending
    ) -> Iterator[Task]:
        """Patches are dropped once for a shot, by a few of its frames. Another node's estimates are all used."""
        backend = self.networks.estimator
        if not isinstance(backend, Backend):
            yield from tasks(range(len(plans)))
            return
        shots = [list(numbers) for _, numbers in groupby(range(len(plans)), lambda each: _shot_of(plans[each]))]
        sampled = [spread_over(shot) if plans[shot[0]].patches.levels else [] for shot in shots]
        samples = tasks(chain.from_iterable(sampled))
        rest = tasks(sorted(set(range(len(plans))).difference(*sampled)))
        for shot, numbers in zip(shots, sampled, strict=True):
            levels, done = self._refined(list(islice(samples, len(numbers))), len(shot), backend, spending)
            for number in shot:
                task = done.pop(number, None) or next(rest)
                yield task._replace(plan=task.plan._replace(patches=replace(task.plan.patches, levels=levels)))

    def _refined(
        self, samples: list[Task], frames: int, backend: Backend, spending: Spending
    ) -> tuple[tuple[Level, ...], dict[int, Task]]:
        """Boosts a shot's samples a level at a time. Gives the levels that they wanted, and them by their numbers."""
        if not samples:
            return (), {}
        views = [(task.shown, task.plan.base) for task in samples]
        drafts = list(map(self._base, samples, estimate_together(views, backend, spending.advance)))
        pruners = [Pruner(task.shown, draft.values) for task, draft in zip(samples, drafts, strict=True)]
        planned = samples[0].plan.patches
        kept: list[Level] = []
        for whole in planned.levels:
            # The user's own map may lack anything, so it gets every patch.
            level = pruned(whole, pruners) if drafts[0].own is None else whole
            dropped = replace(whole, patches=tuple(set(whole.patches).difference(level.patches)))
            spending.drop(replace(planned, levels=(dropped,)), frames)
            if not level.patches:
                continue
            kept.append(level)
            views = [(task.shown, replace(task.plan.patches, levels=(level,))) for task in samples]
            for index, estimates in enumerate(estimate_together(views, backend, spending.advance)):
                before = drafts[index]
                drafts[index] = merge(samples[index].shown, estimates, self.networks.merger, before)
                if whole is not planned.levels[-1]:
                    pruners[index].note_change(level, before.values, drafts[index].values)
        return tuple(kept), {
            task.number: task._replace(merged=draft) for task, draft in zip(samples, drafts, strict=True)
        }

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
        base = self._base(task, Estimates(task.plan.base, islice(maps, task.plan.base.passes), estimates.kind))
        return merge(task.shown, Estimates(task.plan.patches, maps, estimates.kind), self.networks.merger, base)

    def _base(self, task: Task, views: Estimates) -> Draft:
        draft = None if views.plan.levels else draft_of(task.start)
        if task.start and not draft:
            draft = own_draft(task.start, views.plan, task.shown, self.networks.finder)
        if draft and draft.plan.framing != views.plan.framing:
            raise DepthBoostError("The base and the plan frame the image differently. Make both from one context.")
        if not self.callbacks.base:
            return merge(task.shown, views, self.networks.merger, draft)
        views = replace(views, maps=list(views.maps))
        draft = merge(task.shown, views, self.networks.merger, draft)
        self.callbacks.base(views, draft)
        return draft


def _shot_of(plan: ImagePlan) -> object:
    """A picture that is not a frame is a shot of its own."""
    return object() if plan.base.shot is None else plan.base.shot
