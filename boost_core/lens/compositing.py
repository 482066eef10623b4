"""Depth of field as slices of equal blur, laid over each other from far to near."""

import math
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import TINY, Box, Size
from .light import Shoulder
from .parts import SHARP_RADIUS, Parts
from .slices import Slices, find_tiles, paint
from .surfaces import Surfaces, in_whole_tiles, place_of

# Slices up to this radius, or all of a large picture's finest grid, are laid in the photo's own values. Under the
# shoulder, their outlines would turn jagged.
PLAIN_RADIUS = 3


class Stage(NamedTuple):
    """What a run of slices shares."""

    cell: int
    in_front: bool
    expanded: bool


def slice_numbers(least: float, most: float) -> range:
    """Of the slices that hold these signed radii, always through the focus."""
    far, near = _place(torch.tensor([least, most])).tolist()
    return range(min(0, math.floor(far)), max(0, math.ceil(near)) + 1)


def blur_layers(parts: Parts, slices: Slices, shoulder: Shoulder, box: Box) -> Tensor:
    """(1, C, H, W). `box` is where the parts lie in the whole picture."""
    stages = {stage: list(run) for stage, run in groupby(slices.numbers, lambda number: _stage(slices, number))}
    grids = _grids(parts, shoulder, list(stages))
    runs = [(grid, range(run[0], run[-1] + 1)) for grid, run in zip(grids, stages.values(), strict=True)]
    work = list(zip(stages, runs, find_tiles(runs, slices), strict=True))
    while work[-1][0].in_front and not len(work[-1][2].on_host):
        work.pop()

    canvas = _blank(grids[0])
    cell = grids[0].cell
    is_expanded = work[0][0].expanded
    for stage, (grid, _), chosen in work:
        if is_expanded != stage.expanded:
            is_expanded = stage.expanded
            (shoulder.expand if is_expanded else shoulder.compress)(canvas)
        # Behind the focus each grid is finer than the last, so the canvas grows; in front, it is at full size.
        if grid.cell < cell:
            coarse = Size(*(-(-side // cell) for side in box.size))
            canvas = _enlarged(canvas, coarse, cell // grid.cell, in_whole_tiles(grid.size))
            cell = grid.cell
        layer = canvas if grid.cell == cell else _blank(grid)
        paint(layer, grid, chosen, slices, box)
        if layer is not canvas:
            over = _enlarged(layer, grid.size, grid.cell, Size.of(canvas.shape))
            canvas = over.addcmul_(canvas, 1 - over[:, -1:])
    if is_expanded:
        shoulder.compress(canvas)
    canvas = canvas[..., : box.height, : box.width]
    return canvas[:, :-1] / canvas[:, -1:].clamp(min=TINY)


def _place(radius: Tensor) -> Tensor:
    """Radii up to the sharp one are in slice 0, and those up to twice that catch up."""
    beyond = F.softshrink(radius, SHARP_RADIUS)
    return place_of(beyond.add_(beyond.clamp(-SHARP_RADIUS, SHARP_RADIUS)))


def _stage(slices: Slices, number: int) -> Stage:
    plain = slices.reach(1) if slices.is_large else PLAIN_RADIUS
    return Stage(slices.cell(number), number > 0, abs(number) > plain)


def _grids(parts: Parts, shoulder: Shoulder, stages: list[Stage]) -> list[Surfaces]:
    """One for each stage."""
    # An empty part takes the other's radius, so that it adds no slice to its tile.
    radius = torch.where(parts.light[:, -1:] > 0, parts.radius, parts.radius.flip(0))
    plain = Surfaces.of(parts.light, _place(radius))
    if not any(stage.expanded for stage in stages):
        return [plain] * len(stages)
    # A large picture has no expanded stage on its finest grid, and is spared a copy of that.
    needs_pixels = any(stage.expanded and stage.cell == 1 for stage in stages)
    finest = replace(plain, light=plain.light.clone()) if needs_pixels else plain.coarser()
    shoulder.expand(finest.light)
    expanded = [finest]
    while expanded[-1].cell < max(stage.cell for stage in stages):
        expanded.append(expanded[-1].coarser())
    by_cell = {grid.cell: grid for grid in expanded}
    return [by_cell[stage.cell] if stage.expanded else plain for stage in stages]


def _blank(grid: Surfaces) -> Tensor:
    return grid.light.new_zeros(1, grid.light.shape[1], *in_whole_tiles(grid.size))


def _enlarged(layer: Tensor, used: Size, factor: int, size: Size) -> Tensor:
    """The part of a layer that is picture, on a finer grid. Its last row and column carry on to fill `size`."""
    down, across = (-(-side // factor) - inside for side, inside in zip(size, used, strict=True))
    whole = F.pad(layer[..., : used.height, : used.width], (0, across, 0, down), mode="replicate")
    return F.interpolate(whole, scale_factor=factor, mode="bilinear")[..., : size.height, : size.width]
