"""Folding each level's patches into the map so far."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import batched, chain, groupby

import torch
from torch import Tensor

from ..depth_map import near_is_large
from ..errors import DepthBoostError
from ..estimating import Estimates, oriented
from ..ops import Size, integrate, resize_depth, rise, view
from ..planning import Level, Patch
from ..spec import Kind
from .draft import Draft
from .evidence import evidence
from .feathers import feathers
from .merger import Merger, PatchBatch
from .own_base import detail_only
from .terraces import without_terraces

# Patches merged in one call. On a CPU, one at a time stays in the cache.
CPU_BATCH = 1
GPU_BATCH = 32
# They hold no more pixels than this between them, which takes about half a gigabyte.
BATCH_PIXELS = 7_000_000
# A level's change fades out over this many times its crossover, so the base keeps the scene's layout.
REACH = 5


def merge(picture: Tensor, estimates: Estimates, merger: Merger, base: Draft | None = None) -> Draft:
    """Without a base, the plan's first level, the whole view, is the base."""
    plan = estimates.plan
    levels = estimates.plan.levels
    maps = iter(estimates.maps)
    if base is None:
        whole = resize_depth(_cleaned(next(maps), estimates.kind), levels[0].canvas)
        base = Draft(whole, whole, estimates.kind, replace(plan, levels=()))
        levels = levels[1:]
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
    """Blends the gradients of the patches' changes, so that a difference in level between two leaves no crease.

    Every patch is merged against the same base, so their order and their batching do not matter.
    """
    # The device is the estimates', which is known only once the first has arrived.
    first = next(maps)
    maps = chain([first], maps)
    device = first.device
    base = resize_depth(base.to(device), level.canvas)
    colour = view(picture, level.canvas, device)
    # The weighted rises down and across, and their weight.
    sums = base.new_zeros(1, 3, *level.canvas)
    for patches in _batches(level, CPU_BATCH if device.type == "cpu" else GPU_BATCH):
        windows = [patch.box.window for patch in patches]
        bases, colours = (torch.cat([whole[window] for window in windows]) for whole in (base, colour))
        batch = PatchBatch(bases, bases, colours, level.crossover, min(level.canvas))
        # With two passes, a patch's detail is their double estimate.
        detail, *higher = (_cleaned(raw, kind) for raw in _passes(patches, maps))
        detail = resize_depth(detail, patches[0].box.size)
        for high in higher:
            detail = merger(batch._replace(base=detail, detail=resize_depth(high, patches[0].box.size)))
        changes = merger(batch._replace(detail=detail)) - bases
        parts = torch.cat([rise(changes, 2), rise(changes, 3), torch.ones_like(changes)], 1)
        shares = feathers([patch.box for patch in patches], level.canvas, device)
        for window, part, share in zip(windows, parts, shares, strict=True):
            if level.ordered:
                sums[window].lerp_(part, share)
            else:
                sums[window].addcmul_(part, share)
    # At the rim of a group of patches the weight falls below 1, and their change fades out with it.
    down, across = (sums[:, :2] / sums[:, 2:].clamp(min=1) * evidence(colour, base))[0]
    return base + integrate(down, across, reach=REACH * level.crossover * min(level.patches[0].box.size))


def _cleaned(raw: Tensor, kind: Kind) -> Tensor:
    return without_terraces(near_is_large(raw, kind))


def _batches(level: Level, count: int) -> Iterator[Sequence[Patch]]:
    for (size, _), alike in groupby(level.patches, lambda patch: (patch.box.size, patch.inputs)):
        yield from batched(alike, max(1, min(count, BATCH_PIXELS // size.area)), strict=False)


def _passes(patches: Sequence[Patch], maps: Iterator[Tensor]) -> list[Tensor]:
    """The patches' raw maps, the right way round: one batch for each pass. Other packs' maps may differ in size."""
    raws = [[oriented(next(maps), patch) for _ in patch.inputs] for patch in patches]
    return [
        torch.cat([resize_depth(raw, Size.of(alike[0].shape)) for raw in alike]) for alike in zip(*raws, strict=True)
    ]
