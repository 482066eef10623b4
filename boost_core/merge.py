"""Step three: merge estimates into a base, level by level. It never calls a depth network."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, groupby, islice
from typing import NamedTuple

import torch
from torch import Tensor

from .depth_map import Draft, near_is_large
from .errors import DepthBoostError
from .estimate import Estimates, oriented
from .filters import TINY, blur, resize_depth, span_of
from .geometry import Size
from .picture import view
from .plan import Level, Patch
from .tiling import feather

# Patches merged in one call. On a CPU, one at a time stays in the cache.
CPU_BATCH, GPU_BATCH = 1, 8
# Where the summed feather is below this, at the rim of a group of patches, the change fades out.
FULL_COVERAGE = 0.5
# Where patches overlap, a trusted one outvotes one that had nothing to add.
MIN_VOTE = 0.05
# Half precision and 8-bit estimates leave terraces about this high, as a share of their range, and this wide.
TERRACE_HEIGHT = 0.002
TERRACE_SIGMA = 2
# Under a user's own map, patches supply only shapes smaller than this share of the image, so it keeps its form.
OWN_REACH = 0.03


class Crops(NamedTuple):
    """What a merger gets: (N, 1, h, w) maps with near large, and RGB (N, 3, h, w) in 0..1.

    reach: the level's. image_side: the whole image's short side, in the crops' pixels.
    """

    base: Tensor
    detail: Tensor
    colour: Tensor
    reach: float
    image_side: int


class Merged(NamedTuple):
    """The base with the detail's edges, in the base's units; and from 0 to 1, how much of the detail was usable."""

    values: Tensor
    trust: Tensor


Merger = Callable[[Crops], Merged]


def merge(picture: Tensor, estimates: Estimates, merger: Merger, base: Draft | None = None) -> Draft:
    """Without a base, the plan's first level, the whole view, is the base."""
    plan, levels = estimates.plan, estimates.plan.levels
    plan.check_image(Size.of(picture.shape))
    maps = (_without_terraces(near_is_large(raw, estimates.kind)) for raw in estimates.maps)
    if base is None:
        whole = resize_depth(next(maps), levels[0].canvas)
        base, levels = Draft(whole, whole, estimates.kind, replace(plan, levels=())), levels[1:]
    elif not base.own and (base.kind == "depth") != (estimates.kind == "depth"):
        raise DepthBoostError(
            f"The base holds {base.kind}, but the patches hold {estimates.kind}. Use one backend for every step."
        )
    values = base.values
    for level in levels:
        if base.own:
            reach = OWN_REACH * min(level.canvas) / min(level.patches[0].box.size)
            level = replace(level, reach=min(level.reach, reach))
        values = merge_level(picture, values, level, maps, merger)
    return replace(base, values=values, plan=base.plan + plan)


def merge_level(picture: Tensor, base: Tensor, level: Level, maps: Iterator[Tensor], merger: Merger) -> Tensor:
    """Every patch is merged against the same base, so their order and their batching do not matter."""
    # The device is the estimates', which is known only once the first has arrived.
    first = next(maps)
    maps, device = chain([first], maps), first.device
    base = resize_depth(base.to(device), level.canvas)
    colour = view(picture, level.canvas, device)
    change, weight, coverage = (torch.zeros_like(base) for _ in range(3))
    for patches in _batches(level, CPU_BATCH if device.type == "cpu" else GPU_BATCH):
        windows = [(..., patch.box.rows, patch.box.columns) for patch in patches]
        bases, colours = (torch.cat([whole[window] for window in windows]) for whole in (base, colour))
        details = [
            _detail(patch, maps, crop, level, merger) for patch, crop in zip(patches, colours.split(1), strict=True)
        ]
        merged = merger(Crops(bases, torch.cat(details), colours, level.reach, min(level.canvas)))
        for patch, window, patch_change, trust in zip(
            patches, windows, merged.values - bases, merged.trust, strict=True
        ):
            share = feather(patch.box, level.canvas, device)
            if level.ordered:
                change[window].lerp_(patch_change, share)
            else:
                vote = share * (trust + MIN_VOTE)
                change[window].addcmul_(patch_change, vote)
                weight[window] += vote
                coverage[window] += share
    if not level.ordered:
        change *= (1 - (1 - coverage / FULL_COVERAGE).clamp_(min=0).square_()) / (weight + TINY)
    return base.add(change, alpha=level.weight)


def _without_terraces(raw: Tensor) -> Tensor:
    """Smooths away only relief that is too low to be real."""
    ripple = raw - blur(raw, TERRACE_SIGMA)
    height = TERRACE_HEIGHT * span_of(raw)
    return raw - ripple * (ripple / height).square_().neg_().clamp_(min=-30).exp_()


def _batches(level: Level, count: int) -> Iterator[list[Patch]]:
    for _, alike in groupby(level.patches, lambda patch: patch.box.size):
        while batch := list(islice(alike, count)):
            yield batch


def _detail(patch: Patch, maps: Iterator[Tensor], colour: Tensor, level: Level, merger: Merger) -> Tensor:
    """The patch's estimate on the canvas; with two passes, their double estimate."""
    detail, *higher = (resize_depth(oriented(next(maps), patch), patch.box.size) for _ in patch.inputs)
    for high in higher:
        detail = merger(Crops(detail, high, colour, level.reach, min(level.canvas))).values
    return detail
