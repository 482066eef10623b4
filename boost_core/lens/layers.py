"""Depth of field as slices of equal blur, laid over each other from far to near."""

import math
from itertools import groupby

import torch
import torch.nn.functional as F
from torch import Tensor

from ..filters import TINY, blur
from ..geometry import Size
from .aperture import Aperture
from .rims import restore, separate
from .slices import MAX_RADIUS, Surfaces

# A disc of this radius is one pixel: in focus.
SHARP_RADIUS = 0.5
# Slices are this many pixels apart, or this share of their radius if that is more. Pixels blend the two nearest.
SLICE_STEP = 1.0
SLICE_RATIO = 0.1
# What lies behind a blurred foreground is guessed anew after the slices up to each of these radii, and its doublings.
FIRST_FILL = MAX_RADIUS / 4


def render(colour: Tensor, radius: Tensor, aperture: Aperture) -> Tensor:
    """Linear, premultiplied (H, W, C) colour, and the signed blur radius (H, W): positive in front of the focus."""
    size = Size.of(radius.shape)
    radius = radius * (radius.abs() > SHARP_RADIUS)
    radii = _slice_radii(*(bound.item() for bound in radius.aminmax()))
    covered = F.pad(colour, (0, 1), value=1).contiguous()
    rims = separate(covered, radius)
    full = Surfaces(covered[None], radius[None, ..., None])
    occupied: dict[int, Tensor] = {}
    canvas, cell = None, 0
    for (grid_cell, octave), group in groupby(range(1, len(radii) - 1), lambda index: _stage(full, radii[index])):
        indices = list(group)
        grid = full.for_radius(radii[indices[0]])
        if grid_cell not in occupied:
            occupied[grid_cell] = grid.occupied(torch.tensor(radii))
        if canvas is None:
            canvas = (full if octave else grid).blank()
        elif octave:
            # Anything clearly nearer than the slices so far hides what they would show.
            _fill(canvas[: size.height, : size.width], radius > 1.2 * radii[indices[0]] + 1)
        else:
            canvas = _enlarged(canvas, cell, grid)
        layer = grid.blank() if octave and grid_cell > 1 else canvas
        for index in indices:
            kernel = aperture.kernel(radii[index] / grid_cell)
            tiles = occupied[grid_cell][index].nonzero()
            if len(tiles):
                grid.paint(layer, tiles, (radii[index - 1], radii[index], radii[index + 1]), kernel)
        if layer is not canvas:
            over = _enlarged(layer, grid_cell, full)
            canvas = over.addcmul_(canvas, 1 - over[..., -1:])
        cell = 1 if octave else grid_cell
    assert canvas is not None
    canvas = canvas[: size.height, : size.width]
    blurred = (canvas[..., :-1] / canvas[..., -1:].clamp(min=TINY)).contiguous()
    restore(blurred, rims)
    return blurred


def _slice_radii(least: float, most: float) -> list[float]:
    """From far to near, always through the focus, with one more at each end as a neighbour."""

    def side(limit: float) -> list[float]:
        radii = [SLICE_STEP]
        while len(radii) < 2 or radii[-2] < limit:
            radii.append(radii[-1] + max(SLICE_STEP, SLICE_RATIO * radii[-1]))
        return radii

    return [-radius for radius in reversed(side(-least))] + [0.0] + side(most)


def _stage(full: Surfaces, radius: float) -> tuple[int, int]:
    """Slices of one stage share a grid, and have no fill between them."""
    octave = 0 if radius <= 0 else 1 + max(0, math.ceil(math.log2(radius / FIRST_FILL)))
    return full.for_radius(radius).cell, octave


def _enlarged(layer: Tensor, cell: int, target: Surfaces) -> Tensor:
    """A layer on a finer grid, in that grid's whole tiles."""
    factor = cell // target.cell
    height, width = target.tiled_size
    rows, columns = (-(-side // factor) for side in target.size)
    inside = layer[None, :rows, :columns].permute(0, 3, 1, 2)
    inside = F.pad(inside, (0, -(-width // factor) - columns, 0, -(-height // factor) - rows), mode="replicate")
    return F.interpolate(inside, scale_factor=factor, mode="bilinear")[0].permute(1, 2, 0)[:height, :width]


def _fill(canvas: Tensor, hidden: Tensor) -> None:
    """Replaces the hidden pixels of a premultiplied (H, W, C) canvas by a spread of the visible ones around them."""
    visible = (~hidden)[..., None]
    known = F.avg_pool2d((canvas * visible)[None].permute(0, 3, 1, 2), 2, ceil_mode=True)
    guess = F.interpolate(_push_pull(known), hidden.shape, mode="bilinear")[0].permute(1, 2, 0)
    torch.where(visible, canvas, guess, out=canvas)


def _push_pull(known: Tensor) -> Tensor:
    """(1, C, h, w) premultiplied by its last channel, made opaque everywhere."""
    weight = known[:, -1:]
    # A little known is enough: the nearest visible pixels are the best guess.
    known = known / weight.clamp(min=0.05)
    if max(known.shape[2:]) == 1:
        return known / known[:, -1:].clamp(min=TINY)
    around = F.interpolate(
        _push_pull(F.avg_pool2d(blur(known, 0.7), 2, ceil_mode=True)), known.shape[2:], mode="bilinear"
    )
    return known.addcmul_(around, 1 - known[:, -1:])
