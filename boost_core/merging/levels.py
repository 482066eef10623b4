"""Folding each level's patches into the map so far."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, islice

import torch
from torch import Tensor

from ..depth_map import near_is_large
from ..errors import DepthBoostError
from ..estimate import Estimates, oriented
from ..ops import TINY, Box, Size, resize_depth, smoothstep, view
from ..planning import Level, Patch
from .draft import Draft
from .merger import Merger, PatchBatch
from .own_base import detail_only
from .terraces import without_terraces

# Patches merged in one call. On a CPU, one at a time stays in the cache.
CPU_BATCH, GPU_BATCH = 1, 8
# Where the summed feather is below this, at the rim of a group of patches, the change fades out.
FULL_COVERAGE = 0.5
# Where patches overlap, a trusted one outvotes one that had nothing to add.
MIN_VOTE = 0.05
# A patch's weight rises over this share of its side.
FEATHER = 0.3


def merge(picture: Tensor, estimates: Estimates, merger: Merger, base: Draft | None = None) -> Draft:
    """Without a base, the plan's first level, the whole view, is the base."""
    plan, levels = estimates.plan, estimates.plan.levels
    maps = (without_terraces(near_is_large(raw, estimates.kind)) for raw in estimates.maps)
    if base is None:
        whole = resize_depth(next(maps), levels[0].canvas)
        base, levels = Draft(whole, whole, estimates.kind, replace(plan, levels=())), levels[1:]
    elif base.own is None and (base.kind == "depth") != (estimates.kind == "depth"):
        raise DepthBoostError(
            f"The base holds {base.kind}, but the patches hold {estimates.kind}. Use one backend for every step."
        )
    values = base.values
    for level in levels:
        values = merge_level(picture, values, detail_only(level) if base.own is not None else level, maps, merger)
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
        merged = merger(PatchBatch(bases, torch.cat(details), colours, level.crossover, min(level.canvas)))
        for patch, window, patch_change, trust in zip(
            patches, windows, merged.values - bases, merged.trust, strict=True
        ):
            share = _feather(patch.box, level.canvas, device)
            if level.ordered:
                change[window].lerp_(patch_change, share)
            else:
                vote = share * (trust + MIN_VOTE)
                change[window].addcmul_(patch_change, vote)
                weight[window] += vote
                coverage[window] += share
    if not level.ordered:
        uncovered = (1 - coverage / FULL_COVERAGE).clamp_(min=0)
        change *= (1 - uncovered.square_()) / (weight + TINY)
    return base.add(change, alpha=level.weight)


def _ramp(start: int, side: int, length: int, device: torch.device | None = None) -> Tensor:
    """A crop's weight along one axis. It does not fall at the image's border, where no other crop takes over."""
    position = (torch.arange(side, device=device) + 0.5) / side
    weight = torch.ones_like(position)
    if start > 0:
        weight = weight * smoothstep(position, 0, FEATHER)
    if start + side < length:
        weight = weight * smoothstep(1 - position, 0, FEATHER)
    return weight


def _feather(box: Box, canvas: Size, device: torch.device | None = None) -> Tensor:
    return torch.outer(
        _ramp(box.top, box.height, canvas.height, device), _ramp(box.left, box.width, canvas.width, device)
    )


def _batches(level: Level, count: int) -> Iterator[list[Patch]]:
    for _, alike in groupby(level.patches, lambda patch: patch.box.size):
        while batch := list(islice(alike, count)):
            yield batch


def _detail(patch: Patch, maps: Iterator[Tensor], colour: Tensor, level: Level, merger: Merger) -> Tensor:
    """The patch's estimate on the canvas; with two passes, their double estimate."""
    detail, *higher = (resize_depth(oriented(next(maps), patch), patch.box.size) for _ in patch.inputs)
    for high in higher:
        detail = merger(PatchBatch(detail, high, colour, level.crossover, min(level.canvas))).values
    return detail
