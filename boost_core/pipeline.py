"""Plan, estimate, merge and finish over a batch: what the nodes, the command and Python all run.

`boost_pictures` does everything. `double_estimate` and `merge_patches` are its two halves, and give the same result.
So does `boost_frames`, for a clip that is too long to hold.
"""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
from typing import NamedTuple, TypeVar

import torch
from torch import Tensor

from .clips import Footage, Spool, Unsteady, find_shots, steady
from .depth_map import DepthMap
from .errors import DepthBoostError, check_range
from .estimating import Backend, Estimates, Estimator, estimate_together, pictures_at_once
from .framing import on_grey
from .merging import Boosted, Draft, Merger, finish, merge, own_draft, reframed, with_strength
from .notices import notify
from .ops import Pictures, home_of, one_each
from .outlines import OutlineFinder
from .planning import Context, ImagePlan, Plan, find_contexts, plan_contexts, thumbnail_of
from .settings import Settings
from .spec import BackendSpec

Frame = TypeVar("Frame")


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


class _Job(NamedTuple):
    """A picture as the network is shown it, and all that is to be estimated.

    base_levels: how many of the plan's levels make a double estimate. With none, `start` is the base.
    """

    shown: Tensor
    plan: Plan
    base_levels: int
    start: DepthMap | None = None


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
    pictures = pictures.on(backend.device)
    plans = plan_pictures(pictures, backend.spec, settings, clip, masks, backend.device)
    if callbacks.plans:
        callbacks.plans(plans)
    maps = run_plans(pictures, plans, backend, merger, finder, settings, own, callbacks)
    return with_strength(maps, strength, masks, backend.device)


@torch.no_grad()
def boost_frames(
    footage: Footage[Frame],
    backend: Backend,
    merger: Merger,
    finder: OutlineFinder,
    settings: Settings,
    open_spool: Callable[[int], AbstractContextManager[Spool]],
    *,
    strength: float = 1,
    callbacks: Callbacks = SILENT,
) -> Generator[tuple[Frame, Boosted], None, None]:
    """Each frame with its map, a shot at a time. The footage is read four times, and only a few frames are held.

    open_spool: gets the pixels in the longest shot, once all the footage has been read and before the first pass.
    """
    check_range("strength", strength, 0, 1)
    shots = find_shots((on_grey(each[0], each.alpha(0)) for each in footage.pictures()), backend.device)
    plans = []
    for number, samples in enumerate(footage.samples(shots)):
        context = find_contexts(samples, range(len(samples)), settings, number)[0]
        (halves,) = plan_contexts([_with_alpha(context, None)], backend.spec, settings)
        plans.append((halves.whole, len(halves.base.levels)))
    planned = [plan for plan, shot in zip(plans, shots, strict=True) for _ in shot.frames]

    def jobs() -> Iterator[_Job]:
        for pictures, (plan, base_levels) in zip(footage.pictures(), planned, strict=True):
            plan = _with_alpha(plan, pictures.alpha(0))
            yield _Job(plan.framing.shown(pictures.on(backend.device).resident(0)), plan, base_levels)

    estimated = _estimated(jobs(), backend, sum(plan.passes for plan, _ in planned), callbacks)
    with open_spool(max(len(shot.frames) for shot in shots) * planned[0][0].image.area) as spool:
        maps = _over_shots(estimated, merger, finder, settings.snap_edges, callbacks, spool)
        for depth, frame, (plan, _) in zip(maps, footage.frames, planned, strict=True):
            pictures = footage.picture(frame)
            depth = reframed(depth, replace(plan.framing, alpha=pictures.alpha(0)), pictures[0])
            yield frame, with_strength([depth], strength, (), backend.device)[0]


def contexts_of(
    pictures: Pictures, settings: Settings, clip: bool, device: torch.device | None = None
) -> list[Context]:
    if not clip:
        return [find_contexts(pictures, range(index, index + 1), settings)[0] for index in range(len(pictures))]
    shots = find_shots((on_grey(picture, pictures.alpha(index)) for index, picture in enumerate(pictures)), device)
    contexts = [find_contexts(pictures, shot.samples, settings, number)[0] for number, shot in enumerate(shots)]
    return [
        replace(_with_alpha(context, pictures.alpha(index)), thumbnail=thumbnail_of(pictures.images[index]))
        for context, shot in zip(contexts, shots, strict=True)
        for index in shot.frames
    ]


def plan_pictures(
    pictures: Pictures,
    spec: BackendSpec,
    settings: Settings,
    clip: bool = False,
    masks: Sequence[Tensor] = (),
    device: torch.device | None = None,
) -> list[ImagePlan]:
    return plan_contexts(contexts_of(pictures, settings, clip, device), spec, settings, masks)


def run_plans(
    pictures: Pictures,
    plans: Sequence[ImagePlan],
    estimator: Backend | Estimator,
    merger: Merger,
    finder: OutlineFinder,
    settings: Settings,
    own: Sequence[DepthMap] | None = None,
    callbacks: Callbacks = SILENT,
) -> list[Boosted]:
    """Everything after planning."""
    planned = [(plan.whole, len(plan.base.levels)) for plan in plans]
    return _over_batch(pictures, planned, own, estimator, merger, finder, settings.snap_edges, callbacks)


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
    planned = [(plan, len(plan.levels)) for plan in plans]
    return _over_batch(
        pictures.on(backend.device), planned, own, backend, merger, finder, False, callbacks, keep_drafts=True
    )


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
    for draft in filter(None, map(draft_of, bases)):
        draft.plan.framing.check_image(pictures.size)
    planned = [(plan, 0) for plan in plans]
    pictures = pictures.on(backend.device)
    return _over_batch(pictures, planned, bases, backend, merger, finder, settings.snap_edges, callbacks)


def draft_of(base: DepthMap) -> Draft | None:
    return base.draft if isinstance(base, Boosted) else None


Framed = TypeVar("Framed", Context, Plan)


def _with_alpha(shared: Framed, alpha: Tensor | None) -> Framed:
    """A shot's context or plan, as one frame's."""
    return replace(shared, framing=replace(shared.framing, alpha=alpha))


def _over_batch(
    pictures: Pictures,
    planned: Sequence[tuple[Plan, int]],
    bases: Sequence[DepthMap] | None,
    estimator: Backend | Estimator,
    merger: Merger,
    finder: OutlineFinder,
    snap: bool,
    callbacks: Callbacks,
    keep_drafts: bool = False,
) -> list[Boosted]:
    planned = one_each(planned, len(pictures), "plans")
    framings = [plan.framing for plan, _ in planned]
    framings[0].check_image(pictures.size)
    for base in bases or ():
        base.check_image(pictures.size)
    starts = one_each(bases or [None], len(pictures), "bases")
    jobs = (
        _Job(each.shown(pictures.resident(index)), *planned[index], starts[index])
        for index, each in enumerate(framings)
    )
    estimated = _estimated(jobs, estimator, sum(plan.passes for plan, _ in planned), callbacks)
    maps = _over_shots(estimated, merger, finder, snap, callbacks, [], keep_drafts)
    return [reframed(depth, framings[index], pictures[index]) for index, depth in enumerate(maps)]


def _estimated(
    jobs: Iterator[_Job], estimator: Backend | Estimator, total: int, callbacks: Callbacks
) -> Iterator[tuple[_Job, Estimates]]:
    """A backend's estimates are reported as progress towards `total` passes."""
    done = 0

    def advance(passes: int, raw: Tensor) -> None:
        nonlocal done
        done += passes
        if callbacks.progress:
            callbacks.progress(done, total, raw)

    for job in jobs:
        if isinstance(estimator, Backend):
            group = [job, *islice(jobs, pictures_at_once(job.plan, estimator) - 1)]
            estimates = estimate_together([(each.shown, each.plan) for each in group], estimator, advance)
            yield from zip(group, estimates, strict=True)
        else:
            yield job, estimator(job.shown, job.plan)


def _over_shots(
    estimated: Iterable[tuple[_Job, Estimates]],
    merger: Merger,
    finder: OutlineFinder,
    snap: bool,
    callbacks: Callbacks,
    spool: Spool,
    keep_drafts: bool = False,
) -> Iterator[Boosted]:
    """Merges and finishes each picture's map, and steadies the frames of each shot."""
    confirmations: list[bool] = []

    def finished(job: _Job, estimates: Estimates) -> Unsteady:
        draft = _merged(job, estimates, merger, finder, callbacks)
        depth, framing = finish(draft, job.shown, finder if snap else None), job.plan.framing
        if keep_drafts:
            depth = replace(depth, draft=replace(draft, values=draft.values.cpu(), origin=draft.origin.cpu()))
        # The user's map knows better than the picture what its plain areas are.
        confirmations.append(not depth.from_own and framing.confirms_backdrop(depth.values[None, None], job.shown))
        given = job.start if depth.from_own else None
        return Unsteady(job.shown, depth, given, framing, home_of(depth.size, draft.values.device))

    # A picture that is not a frame is a group of its own.
    for shot, group in groupby(estimated, lambda each: object() if each[0].plan.shot is None else each[0].plan.shot):
        confirmations.clear()
        frames = (finished(*each) for each in group)
        maps = steady(frames, snap, spool) if isinstance(shot, int) else (frame.depth for frame in frames)
        # By its first map, all of a shot has been seen.
        first = next(maps)
        if has_backdrop := all(confirmations):
            notify("A plain backdrop, or a blank picture, was made flat and far. Turn flatten_blanks off to keep it.")
        yield from (replace(depth, has_backdrop=has_backdrop) for depth in chain([first], maps))


def _merged(job: _Job, estimates: Estimates, merger: Merger, finder: OutlineFinder, callbacks: Callbacks) -> Draft:
    maps, plan, start = iter(estimates.maps), job.plan, job.start
    base, patches = (
        replace(plan, levels=each) for each in (plan.levels[: job.base_levels], plan.levels[job.base_levels :])
    )
    if base.levels:
        views = Estimates(base, islice(maps, base.passes), estimates.kind)
        draft = _merge_views(job.shown, views, merger, finder, start, callbacks)
    else:
        assert start is not None
        draft = draft_of(start) or own_draft(start, plan, job.shown, finder)
        if draft.plan.framing != plan.framing:
            raise DepthBoostError("The base and the plan frame the image differently. Make both from one context.")
    return merge(job.shown, Estimates(patches, maps, estimates.kind), merger, draft)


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
