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
from .clips import find_shots, steady
from .depth_map import DepthMap
from .errors import DepthBoostError, check_range
from .estimate import Estimates, Estimator, estimate
from .framing import on_grey
from .merging import Boosted, Draft, Merger, finish, merge, own_draft, reframed, with_strength
from .ops import Pictures, Size, one_each
from .outlines import OutlineFinder
from .planning import Context, ImagePlan, Plan, find_contexts, plan_contexts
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
    pictures: Pictures,
    backend: Backend,
    merger: Merger,
    finder: OutlineFinder,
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
    return with_strength(
        run_plans(pictures, plans, estimator, merger, finder, settings, own, callbacks), strength, masks
    )


def contexts_of(pictures: Pictures, settings: Settings, clip: bool) -> list[Context]:
    if not clip:
        return [find_contexts(pictures, range(index, index + 1), settings)[0] for index in range(len(pictures))]
    shots = find_shots(on_grey(picture, pictures.alpha(index)) for index, picture in enumerate(pictures))
    return [context for shot, frames in enumerate(shots) for context in find_contexts(pictures, frames, settings, shot)]


def plan_pictures(
    pictures: Pictures, spec: BackendSpec, settings: Settings, clip: bool = False, masks: Sequence[Tensor] = ()
) -> list[ImagePlan]:
    return plan_contexts(contexts_of(pictures, settings, clip), spec, settings, masks)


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
    pictures: Pictures,
    plans: Sequence[ImagePlan],
    estimator: Estimator,
    merger: Merger,
    finder: OutlineFinder,
    settings: Settings,
    own: Sequence[DepthMap] | None = None,
    callbacks: Callbacks = SILENT,
) -> list[Boosted]:
    """Everything after planning."""
    plans = one_each(plans, len(pictures), "plans")

    def run(index: int, picture: Tensor, start: DepthMap | None) -> Boosted:
        base = _merge_views(picture, estimator(picture, plans[index].base), merger, finder, start, callbacks)
        draft = merge(picture, estimator(picture, plans[index].patches), merger, base)
        return finish(draft, picture, finder if settings.snap_edges else None)

    return _over_shots(run, pictures, [plan.base for plan in plans], own)


def double_estimate(
    pictures: Pictures,
    plans: Sequence[Plan],
    backend: Backend,
    merger: Merger,
    finder: OutlineFinder,
    own: Sequence[DepthMap] | None = None,
    callbacks: Callbacks = SILENT,
) -> list[Boosted]:
    """The first half. Its maps can be used as they are, and keep the drafts that the second half carries on from."""
    plans = one_each(plans, len(pictures), "plans")
    estimator = estimator_of(backend, plans, callbacks)

    def run(index: int, picture: Tensor, start: DepthMap | None) -> Boosted:
        draft = _merge_views(picture, estimator(picture, plans[index]), merger, finder, start, callbacks)
        kept = replace(draft, values=draft.values.cpu(), origin=draft.origin.cpu())
        return replace(finish(draft, picture, None), draft=kept)

    return _over_shots(run, pictures, plans, own)


def merge_patches(
    pictures: Pictures,
    plans: Sequence[Plan],
    backend: Backend,
    merger: Merger,
    finder: OutlineFinder,
    bases: Sequence[DepthMap],
    settings: Settings,
    callbacks: Callbacks = SILENT,
) -> list[Boosted]:
    """The second half. A base that is not a double estimate is the user's own map."""
    plans = one_each(plans, len(pictures), "plans")
    for draft in filter(None, map(draft_of, bases)):
        draft.plan.framing.check_image(pictures.size)
    estimator = estimator_of(backend, plans, callbacks)

    def run(index: int, picture: Tensor, base: DepthMap | None) -> Boosted:
        assert base is not None
        start = draft_of(base) or own_draft(base, plans[index], picture, finder)
        if start.plan.framing != plans[index].framing:
            raise DepthBoostError("The base and the plan frame the image differently. Make both from one context.")
        draft = merge(picture, estimator(picture, plans[index]), merger, start)
        return finish(draft, picture, finder if settings.snap_edges else None)

    return _over_shots(run, pictures, plans, bases)


def draft_of(base: DepthMap) -> Draft | None:
    return base.draft if isinstance(base, Boosted) else None


def _merge_views(
    picture: Tensor, views: Estimates, merger: Merger, finder: OutlineFinder, own: DepthMap | None, callbacks: Callbacks
) -> Draft:
    start = own_draft(own, views.plan, picture, finder) if own else None
    if not callbacks.base:
        return merge(picture, views, merger, start)
    views = replace(views, maps=list(views.maps))
    draft = merge(picture, views, merger, start)
    callbacks.base(views, draft)
    return draft


def _over_shots(
    run: Callable[[int, Tensor, DepthMap | None], Boosted],
    pictures: Pictures,
    plans: Sequence[Plan],
    bases: Sequence[DepthMap] | None,
) -> list[Boosted]:
    """Runs each image, as the network is shown it, with its base, and steadies the frames of each shot."""
    plans[0].framing.check_image(Size.of(pictures[0].shape))
    for base in bases or ():
        base.check_image(plans[0].image)
    starts = one_each(bases or [None], len(pictures), "bases")

    def frame(index: int) -> tuple[Tensor, Boosted]:
        shown = plans[index].framing.shown(pictures[index])
        return shown, run(index, shown, starts[index])

    maps: list[Boosted] = []
    for shot, group in groupby(range(len(plans)), lambda index: plans[index].shot):
        indices = list(group)
        frames = map(frame, indices)
        finished = (depth for _, depth in frames) if shot is None else steady(frames)
        for index, depth in zip(indices, finished, strict=True):
            maps.append(reframed(depth, plans[index].framing, pictures[index]))
    return maps
