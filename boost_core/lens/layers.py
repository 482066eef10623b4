"""Depth of field as slices of equal blur, laid over each other from far to near."""

from itertools import groupby

import torch
import torch.nn.functional as F
from torch import Tensor

from ..filters import TINY
from ..geometry import Size
from .aperture import Aperture
from .hidden import guess_hidden
from .rims import restore, separate
from .slices import Surfaces

# A disc of this radius is one pixel: in focus.
SHARP_RADIUS = 0.5
# Slices are this many pixels apart, or this share of their radius if that is more. Pixels blend the two nearest.
SLICE_STEP = 1.0
SLICE_RATIO = 0.1
# Slices up to this radius are laid down before guessing what lies behind more blurred ones.
SECOND_GUESS = 6


def render(colour: Tensor, radius: Tensor, aperture: Aperture) -> Tensor:
    """Linear, premultiplied (H, W, C) colour, and the signed blur radius (H, W): positive in front of the focus."""
    size = Size.of(radius.shape)
    radius = F.hardshrink(radius, SHARP_RADIUS)
    radii = _slice_radii(*(bound.item() for bound in radius.aminmax()))
    covered = torch.cat([colour, torch.ones_like(radius)[..., None]], 2)
    rims = separate(covered, radius)
    full = Surfaces(covered[None], radius[None, ..., None], radii)
    canvas, canvas_grid = None, full
    for (_, in_front, _), group in groupby(range(1, len(radii) - 1), lambda index: _stage(full, radii[index])):
        indices = list(group)
        grid = full.for_radius(radii[indices[0]])
        # Behind the focus each grid is finer than the last, so the canvas grows; in front, it is at full size.
        if canvas is None:
            canvas, canvas_grid = grid.blank(), grid
        elif not in_front:
            canvas, canvas_grid = _enlarged(canvas, canvas_grid, grid), grid
        layer = canvas if grid is canvas_grid else grid.blank()
        if in_front:
            # Anything clearly nearer than the slices so far hides what they would show.
            hidden = F.pad(radius > 1.2 * radii[indices[0]] + 1, full.tile_margins, value=True)
            _fill(layer, guess_hidden(canvas, hidden), hidden[:: grid.cell, :: grid.cell])
        for index in indices:
            grid.paint(layer, index, aperture.kernel(radii[index] / grid.cell))
        if layer is not canvas:
            over = _enlarged(layer, grid, full)
            canvas.mul_(1 - over[..., -1:]).add_(over)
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


def _stage(full: Surfaces, radius: float) -> tuple[int, bool, bool]:
    """Slices of one stage share a grid and a side of the focus. What is hidden is guessed anew for each in front."""
    return full.for_radius(radius).cell, radius > 0, radius > SECOND_GUESS


def _enlarged(layer: Tensor, grid: Surfaces, target: Surfaces) -> Tensor:
    """A layer on a finer grid, in that grid's whole tiles."""
    factor, (height, width) = grid.cell // target.cell, target.tiled_size
    rows, columns = (-(-side // factor) for side in target.size)
    inside = layer[None, :rows, :columns].permute(0, 3, 1, 2)
    inside = F.pad(inside, (0, -(-width // factor) - columns, 0, -(-height // factor) - rows), mode="replicate")
    return F.interpolate(inside, scale_factor=factor, mode="bilinear")[0].permute(1, 2, 0)[:height, :width]


def _fill(layer: Tensor, guess: Tensor, hidden: Tensor) -> None:
    window = layer[: hidden.shape[0], : hidden.shape[1]]
    guess = F.interpolate(guess.contiguous(memory_format=torch.channels_last), hidden.shape, mode="bilinear")
    torch.where(hidden[..., None], guess[0].permute(1, 2, 0), window, out=window)
