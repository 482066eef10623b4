"""What boosting is given: its networks, its callbacks, and a task for each picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from torch import Tensor

from .depth_map import DepthMap
from .errors import DepthBoostError
from .estimating import Backend, Estimates, Estimator
from .merging import Draft, Merger, draft_of, merge, own_draft
from .outlines import OutlineFinder
from .planning import ImagePlan, Plan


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


def base_of(task: Task, views: Estimates, networks: Networks, callbacks: Callbacks) -> Draft:
    """The draft that patches start from: the views merged, into any map that was given."""
    draft = None if views.plan.levels else draft_of(task.start)
    if task.start and not draft:
        draft = own_draft(task.start, views.plan, task.shown, networks.finder)
    if draft and draft.plan.framing != views.plan.framing:
        raise DepthBoostError("The base and the plan frame the image differently. Make both from one context.")
    if not callbacks.base:
        return merge(task.shown, views, networks.merger, draft)
    views = replace(views, maps=list(views.maps))
    draft = merge(task.shown, views, networks.merger, draft)
    callbacks.base(views, draft)
    return draft


def shot_of(plan: ImagePlan) -> object:
    """A picture that is not a frame is a shot of its own."""
    return object() if plan.base.shot is None else plan.base.shot
