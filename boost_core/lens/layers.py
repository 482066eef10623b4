"""Depth of field as slices of equal blur, laid over each other from far to near."""

from itertools import groupby
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import TINY, Box, Size, enlarged_strips, resize
from .aperture import Aperture
from .hidden import guess_hidden
from .light import Shoulder
from .slices import Surfaces

# A disc of this radius is one pixel: in focus.
SHARP_RADIUS = 0.5
# Slices are this many pixels apart, or this share of their radius if that is more. Pixels blend the two nearest.
SLICE_STEP = 1.0
SLICE_RATIO = 0.1
# Slices up to this radius are laid down before guessing what lies behind more blurred ones.
SECOND_GUESS = 6
# Slices up to this radius are laid in the photo's own values. Under the shoulder, their outlines would turn jagged.
PLAIN_RADIUS = 3


class Parts(NamedTuple):
    """Each pixel as one surface, or as a far and a near one.

    light: linear (parts, H, W, C + 1), premultiplied by the part's share of the pixel, which is the last channel.
    radius: the signed blur radius (parts, H, W): positive in front of the focus.
    """

    light: Tensor
    radius: Tensor


class Optics(NamedTuple):
    """largest_radius: in the whole picture, so that every tile is treated alike."""

    aperture: Aperture
    shoulder: Shoulder
    largest_radius: float


def blur_layers(parts: Parts, optics: Optics, box: Box, image: Size) -> Tensor:
    """(H, W, C). `box` is where the parts lie in the whole `image`."""
    radius, shoulder = F.hardshrink(parts.radius, SHARP_RADIUS), optics.shoulder
    radii = _slice_radii(*torch.stack(radius.aminmax()).tolist())
    full = Surfaces.empty(parts.light.shape[3], radius[..., None], radii, box, image)
    full.values.copy_(parts.light)
    plain = full.padded.clone() if shoulder.strength else full.padded
    shoulder.expand(full.values)
    radius = torch.where(parts.light[0, ..., -1] > 0.5, radius[0], radius[-1])
    canvas, canvas_grid, is_expanded = None, full, True
    for stage, group in groupby(range(1, len(radii) - 1), lambda index: _stage(full, radii[index])):
        indices = list(group)
        first = radii[indices[0]]
        grid = full.for_radius(first)
        # Behind the focus each grid is finer than the last, so the canvas grows; in front, it is at full size.
        if canvas is None:
            canvas, canvas_grid = grid.blank(), grid
        elif grid.cell < canvas_grid.cell:
            finer = grid.blank()
            _lay(canvas, canvas_grid, finer, grid)
            canvas, canvas_grid = finer, grid
        if is_expanded != stage.expanded:
            is_expanded = stage.expanded
            (shoulder.expand if is_expanded else shoulder.compress)(canvas)
        layer = canvas if grid is canvas_grid else grid.blank()
        if first == SLICE_STEP or first > SECOND_GUESS:
            # Anything clearly nearer than the slices so far hides what they would show. A sharp slice does not
            # carry on behind its neighbours at all.
            hidden = F.pad(radius >= (first if first == SLICE_STEP else 1.2 * first + 1), full.tile_margins, value=True)
            guess = guess_hidden(canvas, hidden, image, optics.largest_radius)
            _fill(layer, guess, hidden[:: grid.cell, :: grid.cell])
        for index in indices:
            grid.paint(layer, index, optics.aperture, grid.padded if is_expanded else plain)
        if layer is not canvas:
            _lay(layer, grid, canvas, full)
    assert canvas is not None
    canvas = canvas[: box.height, : box.width]
    if is_expanded:
        shoulder.compress(canvas)
    return canvas[..., :-1] / canvas[..., -1:].clamp(min=TINY)


def _slice_radii(least: float, most: float) -> list[float]:
    """From far to near, always through the focus, with one more at each end as a neighbour."""

    def side(limit: float) -> list[float]:
        radii = [SLICE_STEP]
        while len(radii) < 2 or radii[-2] < limit:
            radii.append(radii[-1] + max(SLICE_STEP, SLICE_RATIO * radii[-1]))
        return radii

    return [-radius for radius in reversed(side(-least))] + [0.0] + side(most)


class Stage(NamedTuple):
    """What a run of slices shares."""

    cell: int
    in_front: bool
    expanded: bool
    after_second_guess: bool


def _stage(full: Surfaces, radius: float) -> Stage:
    return Stage(full.for_radius(radius).cell, radius > 0, abs(radius) > PLAIN_RADIUS, radius > SECOND_GUESS)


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
