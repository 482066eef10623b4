"""Everything after planning: estimate, merge and finish each picture's map, and steady each shot."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from typing import NamedTuple

from torch import Tensor

from .clips import Spool, UnsteadyFrame, steady
from .depth_map import DepthMap
from .errors import DepthBoostError
from .estimating import Backend, Estimates, Estimator, estimate_together, pictures_at_once
from .merging import Boosted, Draft, Merger, draft_of, finish, merge, own_draft, resumable
from .notices import notify
from .ops import home_of
from .outlines import OutlineFinder
from .planning import ImagePlan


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
    progress: gets the passes done, their total, and the latest raw map.
    base: gets each image's double estimate: its raw views, and their merge.
    frame_read: is called as a video's frame is decoded, which happens several times for each.
    frame_done: gets how many of a video's frames are finished.
    """

    plans: Callable[[Sequence[ImagePlan]], None] = _ignore
    progress: Callable[[int, int, Tensor], None] = _ignore
    base: Callable[[Estimates, Draft], None] | None = None
    frame_read: Callable[[], None] = _ignore
    frame_done: Callable[[int], None] = _ignore


SILENT = Callbacks()


class Task(NamedTuple):
    """A picture as the network is shown it. start: the user's own map, or a double estimate if the plan has none."""

    shown: Tensor
    plan: ImagePlan
    start: DepthMap | None = None


@dataclass(frozen=True)
class Pipeline:
    """keep_drafts: the maps are double estimates, from which patches can carry on."""

    networks: Networks
    snap_edges: bool
    callbacks: Callbacks = SILENT
    keep_drafts: bool = False

    def run(self, tasks: Iterator[Task], passes: int, spool: Spool) -> Iterator[tuple[Boosted, bool]]:
        """Each shown picture's map, and whether all of its shot confirms a plain backdrop. `passes` is their total."""
        for _, shot in groupby(self._estimated(tasks, passes), _shot_of):
            yield from self._finished_shot(shot, spool)

    def _estimated(self, tasks: Iterator[Task], total: int) -> Iterator[tuple[Task, Estimates]]:
        estimator = self.networks.estimator
        done = 0

        def advance(passes: int, raw: Tensor) -> None:
            nonlocal done
            done += passes
            self.callbacks.progress(done, total, raw)

        for task in tasks:
            if isinstance(estimator, Backend):
                group = [task, *islice(tasks, pictures_at_once(task.plan.whole, estimator) - 1)]
                estimates = estimate_together([(each.shown, each.plan.whole) for each in group], estimator, advance)
                yield from zip(group, estimates, strict=True)
            else:
                yield task, estimator(task.shown, task.plan.whole)

    def _finished_shot(self, shot: Iterator[tuple[Task, Estimates]], spool: Spool) -> Iterator[tuple[Boosted, bool]]:
        confirmations = []

        def finished(task: Task, estimates: Estimates) -> UnsteadyFrame:
            draft = self._merged(task, estimates)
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


def _shot_of(estimated: tuple[Task, Estimates]) -> object:
    """A picture that is not a frame is a shot of its own."""
    shot = estimated[0].plan.base.shot
    return object() if shot is None else shot
