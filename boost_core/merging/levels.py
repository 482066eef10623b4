"""Folding each level's patches into the map so far."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, islice

import torch
from torch import Tensor

from ..depth_map import near_is_large
from ..errors import DepthBoostError
from ..estimate import Estimates, oriented
from ..ops import TINY, Size, ramp, resize_depth, view
from ..planning import Level, Patch
from ..spec import Kind
from .draft import Draft
from .feathers import feathers
from .merger import Merger, PatchBatch
from .own_base import detail_only
from .terraces import without_terraces

# Patches merged in one call. On a CPU, one at a time stays in the cache.
CPU_BATCH, GPU_BATCH = 1, 32
# They hold no more pixels than this between them, which takes about half a gigabyte.
BATCH_PIXELS = 7_000_000
# Where the summed feather is below this, at the rim of a group of patches, the change fades out.
FULL_COVERAGE = 0.5
# Where patches overlap, a trusted one outvotes one that had nothing to add.
MIN_VOTE = 0.05


def merge(picture: Tensor, estimates: Estimates, merger: Merger, base: Draft | None = None) -> Draft:
    """Without a base, the plan's first level, the whole view, is the base."""
    plan, levels = estimates.plan, estimates.plan.levels
    maps = iter(estimates.maps)
    if base is None:
        whole = resize_depth(_cleaned(next(maps), estimates.kind), levels[0].canvas)
        base, levels = Draft(whole, whole, estimates.kind, replace(plan, levels=())), levels[1:]
    elif base.own is None and (base.kind == "depth") != (estimates.kind == "depth"):
        raise DepthBoostError(
            f"The base holds {base.kind}, but the patches hold {estimates.kind}. Use one backend for every step."
        )
    values = base.values
    for level in levels:
        level = level if base.own is None else detail_only(level)
        values = merge_level(picture, values, level, maps, estimates.kind, merger)
    return replace(base, values=values, plan=base.plan + plan)


def merge_level(
    picture: Tensor, base: Tensor, level: Level, maps: Iterator[Tensor], kind: Kind, merger: Merger
) -> Tensor:
    """Every patch is merged against the same base, so their order and their batching do not matter."""
    # The device is the estimates', which is known only once the first has arrived.
    first = next(maps)
    maps, device = chain([first], maps), first.device
    base = resize_depth(base.to(device), level.canvas)
    colour = view(picture, level.canvas, device)
    # The patches' weighted change, its weight, and how far they cover the canvas.
    sums = base.new_zeros(1, 3, *level.canvas)
    for patches in _batches(level, CPU_BATCH if device.type == "cpu" else GPU_BATCH):
        windows = [(..., patch.box.rows, patch.box.columns) for patch in patches]
        bases, colours = (torch.cat([whole[window] for window in windows]) for whole in (base, colour))
        batch = PatchBatch(bases, bases, colours, level.crossover, min(level.canvas))
        # With two passes, a patch's detail is their double estimate.
        detail, *higher = (_cleaned(raw, kind) for raw in _passes(patches, maps))
        detail = resize_depth(detail, patches[0].box.size)
        for high in higher:
            detail = merger(batch._replace(base=detail, detail=resize_depth(high, patches[0].box.size))).values
        merged = merger(batch._replace(detail=detail))
        changes, shares = merged.values - bases, feathers([patch.box for patch in patches], level.canvas, device)
        if level.ordered:
            for window, change, share in zip(windows, changes, shares, strict=True):
                sums[:, :1][window].lerp_(change, share)
        else:
            votes = shares * (merged.trust + MIN_VOTE)
            for window, part in zip(windows, torch.cat([changes.mul_(votes), votes, shares], 1), strict=True):
                sums[window].add_(part)
    change, weight, coverage = sums.split(1, 1)
    if not level.ordered:
        change = change * (1 - ramp(coverage, FULL_COVERAGE, 0).square_()) / (weight + TINY)
    return base.add(change, alpha=level.weight)


def _cleaned(raw: Tensor, kind: Kind) -> Tensor:
    return without_terraces(near_is_large(raw, kind))


def _batches(level: Level, count: int) -> Iterator[list[Patch]]:
    for (size, _), alike in groupby(level.patches, lambda patch: (patch.box.size, patch.inputs)):
        while batch := list(islice(alike, max(1, min(count, BATCH_PIXELS // size.area)))):
            yield batch


def _passes(patches: list[Patch], maps: Iterator[Tensor]) -> list[Tensor]:
    """The patches' raw maps, the right way round: one batch for each pass. Other packs' maps may differ in size."""
    raws = [[oriented(next(maps), patch) for _ in patch.inputs] for patch in patches]
    return [
        torch.cat([resize_depth(raw, Size.of(alike[0].shape)) for raw in alike]) for alike in zip(*raws, strict=True)
    ]
