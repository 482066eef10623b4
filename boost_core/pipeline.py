"""Plan, estimate, merge and finish over a batch: what the nodes, the command and Python all run.

`boost_pictures` does everything. `double_estimate` and `merge_patches` are its two halves, and give the same result.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby

import torch
from torch import Tensor

from .backend import Backend
from .clips import clip_contexts, steady
from .depth_map import DepthMap
from .errors import check_range
from .estimate import Estimates, Estimator, estimate
from .merging import Boosted, Draft, Merger, finish, merge, own_draft, with_strength
from .ops import Size, one_each
from .planning import Context, ImagePlan, Plan, find_context, plan_contexts
from .settings import Settings
from .spec import BackendSpec


@dataclass(frozen=True)
class Callbacks:
    """Any of them may raise to cancel.

    plans: gets every image's plan, before the first pass.
    progress: gets the passes done, their total, and the latest raw map.
    base: gets each image's double estimate: its raw views, and their merge.
    """

    plans: Callable[[Sequence[ImagePlan]], None] | None = None
    progress: Callable[[int, int, Tensor], None] | None = None
    base: Callable[[Estimates, Draft], None] | None = None


SILENT = Callbacks()


@torch.no_grad()
def boost_pictures(
    pictures: Sequence[Tensor],
    backend: Backend,
    merger: Merger,
    settings: Settings,
    *,
    clip: bool = False,
    own: Sequence[DepthMap] | None = None,
    masks: Sequence[Tensor] = (),
    strength: float = 1,
    callbacks: Callbacks = SILENT,
) -> list[Boosted]:
    check_range("strength", strength, 0, 1)
    plans = plan_pictures(pictures, backend.spec, settings, clip, masks)
    if callbacks.plans:
        callbacks.plans(plans)
    estimator = estimator_of(backend, [plan.whole for plan in plans], callbacks)
    return with_strength(run_plans(pictures, plans, estimator, merger, settings, own, callbacks), strength, masks)


def find_contexts(pictures: Sequence[Tensor], settings: Settings, clip: bool) -> list[Context]:
    if clip:
        return clip_contexts(pictures, settings.threshold)
    return [find_context(picture, settings.threshold) for picture in pictures]


def plan_pictures(
    pictures: Sequence[Tensor], spec: BackendSpec, settings: Settings, clip: bool = False, masks: Sequence[Tensor] = ()
) -> list[ImagePlan]:
    return plan_contexts(find_contexts(pictures, settings, clip), spec, settings, masks)


def estimator_of(backend: Backend, plans: Sequence[Plan], callbacks: Callbacks = SILENT) -> Estimator:
    """The backend's estimates, reported as progress through all of `plans`."""
    total, done = sum(plan.passes for plan in plans), 0

    def advance(passes: int, raw: Tensor) -> None:
        nonlocal done
        done += passes
        if callbacks.progress:
            callbacks.progress(done, total, raw)

    return partial(estimate, backend=backend, progress=advance)


def run_plans(
    pictures: Sequence[Tensor],
    plans: Sequence[ImagePlan],
    estimator: Estimator,
    merger: Merger,
    settings: Settings,
    own: Sequence[DepthMap] | None = None,
    callbacks: Callbacks = SILENT,
) -> list[Boosted]:
    """Everything after planning."""
    plans = one_each(plans, len(pictures), "plans")

    def run(index: int, picture: Tensor, start: DepthMap | None) -> Boosted:
        base = _merge_views(picture, plans[index].base, estimator, merger, start, callbacks)
        draft = merge(picture, estimator(picture, plans[index].patches), merger, base)
        return finish(draft, picture, settings.snap_edges)

    return _over_shots(run, pictures, [plan.base for plan in plans], own)


def double_estimate(
    pictures: Sequence[Tensor],
    plans: Sequence[Plan],
    backend: Backend,
    merger: Merger,
    own: Sequence[DepthMap] | None = None,
    callbacks: Callbacks = SILENT,
) -> list[Boosted]:
    """The first half. Its maps can be used as they are, and keep the drafts that the second half carries on from."""
    plans = one_each(plans, len(pictures), "plans")
    estimator = estimator_of(backend, plans, callbacks)

    def run(index: int, picture: Tensor, start: DepthMap | None) -> Boosted:
        draft = _merge_views(picture, plans[index], estimator, merger, start, callbacks)
        kept = replace(draft, values=draft.values.cpu(), origin=draft.origin.cpu())
        return replace(finish(draft, picture, snap_edges=False), draft=kept)

    return _over_shots(run, pictures, plans, own)


def merge_patches(
    pictures: Sequence[Tensor],
    plans: Sequence[Plan],
    backend: Backend,
    merger: Merger,
    bases: Sequence[DepthMap],
    settings: Settings,
    callbacks: Callbacks = SILENT,
) -> list[Boosted]:
    """The second half. A base that is not a double estimate is the user's own map."""
    plans = one_each(plans, len(pictures), "plans")
    estimator = estimator_of(backend, plans, callbacks)

    def run(index: int, picture: Tensor, base: DepthMap | None) -> Boosted:
        assert base is not None
        start = draft_of(base) or own_draft(base, plans[index])
        start.plan.check_image(Size.of(picture.shape))
        draft = merge(picture, estimator(picture, plans[index]), merger, start)
        return finish(draft, picture, settings.snap_edges)

    return _over_shots(run, pictures, plans, bases)


def draft_of(base: DepthMap) -> Draft | None:
    return base.draft if isinstance(base, Boosted) else None


def _merge_views(
    picture: Tensor, plan: Plan, estimator: Estimator, merger: Merger, own: DepthMap | None, callbacks: Callbacks
) -> Draft:
    start, views = own_draft(own, plan) if own else None, estimator(picture, plan)
    if not callbacks.base:
        return merge(picture, views, merger, start)
    views = replace(views, maps=list(views.maps))
    draft = merge(picture, views, merger, start)
    callbacks.base(views, draft)
    return draft


def _over_shots(
    run: Callable[[int, Tensor, DepthMap | None], Boosted],
    pictures: Sequence[Tensor],
    plans: Sequence[Plan],
    bases: Sequence[DepthMap] | None,
) -> list[Boosted]:
    """Runs each image with its base, and steadies the frames of each shot."""
    plans[0].check_image(Size.of(pictures[0].shape))
    for base in bases or ():
        base.check_image(plans[0].image)
    starts = one_each(bases or [None], len(pictures), "bases")
    maps: list[Boosted] = []
    for shot, indices in groupby(range(len(plans)), lambda index: plans[index].shot):
        frames = ((pictures[index], run(index, pictures[index], starts[index])) for index in indices)
        maps += [depth for _, depth in frames] if shot is None else steady(frames)
    return maps
