"""Depth of field as slices of equal blur, laid over each other from far to near."""

from itertools import groupby

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import TINY, Size, enlarged_strips, resize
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


def blur_layers(colour: Tensor, radius: Tensor, aperture: Aperture) -> Tensor:
    """Linear, premultiplied (H, W, C) colour, and the signed blur radius (H, W): positive in front of the focus."""
    size = Size.of(radius.shape)
    radius = F.hardshrink(radius, SHARP_RADIUS)
    radii = _slice_radii(*(bound.item() for bound in radius.aminmax()))
    full = Surfaces.empty(colour.shape[2] + 1, radius[None, ..., None], radii)
    full.values[..., :-1], full.values[..., -1] = colour, 1
    rims = separate(full.values[0], radius)
    canvas, canvas_grid = None, full
    for (_, in_front, _), group in groupby(range(1, len(radii) - 1), lambda index: _stage(full, radii[index])):
        indices = list(group)
        grid = full.for_radius(radii[indices[0]])
        # Behind the focus each grid is finer than the last, so the canvas grows; in front, it is at full size.
        if canvas is None:
            canvas, canvas_grid = grid.blank(), grid
        elif not in_front:
            finer = grid.blank()
            _lay(canvas, canvas_grid, finer, grid)
            canvas, canvas_grid = finer, grid
        layer = canvas if grid is canvas_grid else grid.blank()
        if in_front:
            # Anything clearly nearer than the slices so far hides what they would show.
            hidden = F.pad(radius > 1.2 * radii[indices[0]] + 1, full.tile_margins, value=True)
            _fill(layer, guess_hidden(canvas, hidden), hidden[:: grid.cell, :: grid.cell])
        for index in indices:
            grid.paint(layer, index, aperture.kernel(radii[index] / grid.cell))
        if layer is not canvas:
            _lay(layer, grid, canvas, full)
    assert canvas is not None
    canvas = canvas[: size.height, : size.width]
    restore(canvas.div_(canvas[..., -1:].clamp(min=TINY)), rims)
    return canvas[..., :-1]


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


def _lay(layer: Tensor, grid: Surfaces, canvas: Tensor, canvas_grid: Surfaces) -> None:
    """Lays a premultiplied layer over a canvas on a finer grid."""
    inside = layer[: grid.size.height, : grid.size.width]
    for rows, over in enlarged_strips(inside, grid.cell // canvas_grid.cell, canvas):
        canvas[rows].mul_(1 - over[..., -1:]).add_(over)


def _fill(layer: Tensor, guess: Tensor, hidden: Tensor) -> None:
    window = layer[: hidden.shape[0], : hidden.shape[1]]
    factor = max(1, len(hidden) // guess.shape[2])
    guess = resize(guess, Size.of(hidden.shape)) if factor == 1 else guess
    for rows, strip in enlarged_strips(guess[0].permute(1, 2, 0), factor, window):
        window[rows] = torch.where(hidden[rows, :, None], strip, window[rows])
