"""Plan, estimate and merge over a batch: the few functions that the nodes, the command and Python all run."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeVar

from torch import Tensor

from .base_views import plan_base
from .clip import clip_contexts, steady
from .context import Context, find_context
from .depth_map import DepthMap, Draft
from .errors import DepthBoostError
from .estimate import Estimates
from .finish import finish, pause, resume, with_strength
from .geometry import Size
from .merge import Merger, merge
from .patches import plan_patches
from .plan import Plan
from .resolution import search_resolution
from .settings import Settings
from .spec import BackendSpec

T = TypeVar("T")
# Where estimates come from: a backend, another pack's node, a cache.
Source = Callable[[Tensor, Plan], Estimates]


def one_each(items: Sequence[T], count: int, what: str) -> Sequence[T]:
    """One item for each image of a batch; a single item serves them all."""
    if len(items) not in (1, count):
        raise DepthBoostError(f"There are {count} images but {len(items)} {what}. Give one, or one for each image.")
    return items if len(items) == count else [items[0]] * count


def find_contexts(pictures: Sequence[Tensor], threshold: float, clip: bool) -> list[Context]:
    return clip_contexts(pictures, threshold) if clip else [find_context(picture, threshold) for picture in pictures]


def masks_for(contexts: Sequence[Context], masks: Sequence[Tensor]) -> list[Tensor | None]:
    """One mask for each context. A shot has one plan, so its frames get their union."""
    if not masks:
        return [None] * len(contexts)
    each = one_each(masks, len(contexts), "masks")
    unions: dict[int | None, Tensor] = {}
    for context, mask in zip(contexts, each, strict=True):
        if context.shot is not None:
            unions[context.shot] = mask.maximum(unions.get(context.shot, mask))
    return [unions.get(context.shot, mask) for context, mask in zip(contexts, each, strict=True)]


def plan_images(
    pictures: Sequence[Tensor], spec: BackendSpec, settings: Settings, clip: bool = False, masks: Sequence[Tensor] = ()
) -> list[Plan]:
    contexts = find_contexts(pictures, settings.threshold, clip)
    plans: list[Plan] = []
    for context, mask in zip(contexts, masks_for(contexts, masks), strict=True):
        if plans and context.shot is not None and context.shot == plans[-1].shot:
            plans.append(plans[-1])
            continue
        resolution = search_resolution(context, spec, settings.starved_percent)
        base = plan_base(resolution, settings.high_view)
        plans.append(base + plan_patches(context, resolution, base, settings, mask))
    return plans


def run_plans(
    pictures: Sequence[Tensor],
    plans: Sequence[Plan],
    source: Source,
    merger: Merger,
    bases: Sequence[DepthMap] | None = None,
    snap_edges: bool = True,
    resumable: bool = False,
) -> list[DepthMap]:
    """`resumable` maps keep their drafts, so that a later call can take them as bases at no loss."""
    plans = one_each(plans, len(pictures), "plans")
    plans[0].check_image(Size.of(pictures[0].shape))
    starts: list[Draft | None] = [None] * len(plans)
    if bases:
        starts = [resume(base, plan) for base, plan in zip(one_each(bases, len(plans), "bases"), plans, strict=True)]

    def run(index: int) -> tuple[Tensor, DepthMap]:
        picture = pictures[index]
        draft = merge(picture, source(picture, plans[index]), merger, starts[index])
        return picture, pause(draft, picture) if resumable else finish(draft, picture, snap_edges)

    maps: list[DepthMap] = []
    for shot, indices in groupby(range(len(plans)), lambda index: plans[index].shot):
        frames = map(run, indices)
        maps += [depth for _, depth in frames] if shot is None else steady(frames, shot)
    return maps


def with_strengths(maps: Sequence[DepthMap], strength: float, masks: Sequence[Tensor] = ()) -> list[DepthMap]:
    limits = one_each(masks or [None], len(maps), "masks")
    return [with_strength(depth, strength, limit) for depth, limit in zip(maps, limits, strict=True)]
