"""Bas-relief and normal maps: depth with its large steps compressed, so that its surfaces' detail shows.

Steep gradients are shrunk and the map is integrated again, as in Weyrich et al. 2007.
"""

from collections.abc import Callable
from functools import partial

import torch
import torch.nn.functional as F
from scipy import sparse
from scipy.sparse.linalg import spsolve
from torch import Tensor

from ..depth_map import DepthMap
from ..merging import without_levels
from ..ops import TINY, Box, Size, erode, in_strips, integrate, resize, resized_part, rise, sampled, strips_of
from ..options import WRAPS, Relief

# A slope starts to count as a step at this many times the picture's typical slope.
STEP_SLOPE = 4
# At full compression, a step keeps this share of its height.
LEAST_SHARE = 0.01
# A soft step is a ramp of that slope, while its least slope within a pixel is this share of that.
SOFT_SHARE = 0.5
# The typical slope is that of one row in this many.
SAMPLED_ROWS = 8
# Eight bits leave terraces, which are smoothed over this many pixels.
TERRACE_REACH = 100
# What bends is decided at this long side. A surface's stiffness is its share of the range, plus this, to this power.
BENDING_SIDE = 160
LEAST_NEARNESS = 0.02
STIFFNESS_POWER = -3
# At a strength of 1, the relief is this high, as a share of its long side.
RELIEF_HEIGHT = 0.15


def to_height(depth: DepthMap, relief: Relief) -> Tensor:
    """(H, W) from 0, the lowest, to 1."""
    wraps = WRAPS[relief.wrap]
    values = _across_wraps(without_levels, depth.normalised(0), wraps, TERRACE_REACH).clamp_(0, 1)
    if not relief.compression:
        return values
    down, across = (rise(values, axis, wraps[axis]) for axis in (0, 1))
    # The root's mean, squared: steps sway it little, and unlike a median it is not 0 when half the map is flat.
    knee = STEP_SLOPE * torch.hypot(down[::SAMPLED_ROWS], across[::SAMPLED_ROWS]).sqrt().mean().square() + TINY
    kept = LEAST_SHARE**relief.compression
    share_kept = partial(in_strips, partial(_share_kept, knee=knee, kept=kept), axis=2, margin=1)
    share = _across_wraps(share_kept, torch.hypot(down, across), wraps, 1)
    rises = down.mul_(share), across.mul_(share)
    height = integrate(*rises, wraps)
    height += _unbending(height, rises, values, wraps)
    least, most = height.aminmax()
    return height.sub_(least).div_((most - least).clamp(min=TINY))


def _across_wraps(
    operator: Callable[[Tensor], Tensor], values: Tensor, wraps: tuple[bool, bool], margin: int
) -> Tensor:
    """An operator on (1, 1, H, W), applied to (H, W) with this much of the other end beyond each border that wraps."""
    down, across = (min(margin, side) * each for side, each in zip(values.shape, wraps, strict=True))
    padded = F.pad(values[None], (across, across, down, down), mode="circular")[0] if any(wraps) else values
    return operator(padded[None, None])[0, 0][Box(down, across, *values.shape).window]


def _share_kept(steepness: Tensor, knee: Tensor, kept: float) -> Tensor:
    """No part of a step comes out steeper than its middle, or its outline would be several ridges."""
    ramp = erode(steepness, 1).div_(SOFT_SHARE).clamp_(max=knee)
    of_step = ramp.div_(steepness + TINY).clamp_(kept, 1)
    # A Butterworth curve: 1 on slopes, and 0 on steps.
    is_slope = steepness.div(knee).square_().square_().add_(1).reciprocal_()
    return of_step.lerp_(torch.ones(()), is_slope)


def _unbending(height: Tensor, rises: tuple[Tensor, Tensor], values: Tensor, wraps: tuple[bool, bool]) -> Tensor:
    """What to add, so that whatever is in front bends instead of the ground behind it.

    A step that varies along an outline cannot be shrunk unless something bends. Weighted least squares decides what.
    """
    size = Size.of(height.shape)
    grid = size.within(BENDING_SIDE)
    nearest = sampled(values[None, None], grid)[0, 0]
    stiffness = (nearest.double() + LEAST_NEARNESS) ** STIFFNESS_POWER
    differences, errors, weights = [], [], []
    for axis, wanted in enumerate(rises):
        missed = rise(height, axis, wraps[axis]).neg_().add_(wanted)
        cell = size[axis] / grid[axis]
        means = resize(missed[None, None], grid)[0, 0]
        # From the middle of one cell to the middle of the next.
        errors.append((cell * means + (cell - 1) / 2 * rise(means, axis, wraps[axis])).flatten())
        weights.append(stiffness.minimum(stiffness.roll(-1, axis)).flatten())
        differences.append(_difference_matrix(grid, axis, wraps[axis]))
    difference = sparse.vstack(differences)
    weighted = difference.T.multiply(torch.cat(weights).numpy())
    anchor = 1e-7 * sparse.identity(grid.area)
    change = spsolve((weighted @ difference + anchor).tocsc(), weighted @ torch.cat(errors).numpy(), "MMD_AT_PLUS_A")
    return _enlarged(torch.from_numpy(change - change.mean()).float().view(1, 1, *grid), size, wraps)[0, 0]


def _enlarged(values: Tensor, size: Size, wraps: tuple[bool, bool]) -> Tensor:
    """Smooth across a border that wraps too."""
    if not any(wraps) or Size.of(values.shape) == size:
        return resize(values, size)
    copies = [1 + 2 * each for each in wraps]
    tiled = values.repeat(1, 1, *copies)
    whole = Size(size.height * copies[0], size.width * copies[1])
    middle = Box(size.height * wraps[0], size.width * wraps[1], *size)
    return resized_part(resize(tiled, Size.of(tiled.shape).scaled(4)), whole, middle)


def _difference_matrix(grid: Size, axis: int, wraps: bool) -> sparse.csr_matrix:
    """As `rise`, on flattened maps."""
    numbers = torch.arange(grid.area).view(grid)
    cells = sparse.identity(grid.area, format="csr")
    return cells[(numbers + rise(numbers, axis, wraps)).flatten().numpy()] - cells


def to_normals(height: Tensor, relief: Relief) -> Tensor:
    """Of an (H, W) height in 0..1, as (H, W, 3) in 0..1. Red faces right; green faces up, or for DirectX down."""
    scale = relief.strength * RELIEF_HEIGHT * max(height.shape)
    wraps = WRAPS[relief.wrap]
    down, across = (_central_rise(height, axis, wraps[axis]) for axis in (0, 1))
    green_sign = 1 if relief.convention == "OpenGL" else -1
    normals = height.new_empty(*height.shape, 3)
    for box in strips_of(Size.of(height.shape), 3, height.device):
        red = across[box.window] * -scale
        green = down[box.window] * (green_sign * scale)
        blue = (green.square() + red.square()).add_(1).rsqrt_().mul_(0.5)
        torch.stack([red * blue, green * blue, blue], 2, out=normals[box.rows]).add_(0.5)
    return normals


def _central_rise(values: Tensor, axis: int, wraps: bool) -> Tensor:
    """One-sided at a border that does not wrap."""
    rises = values.roll(-1, axis).sub_(values.roll(1, axis)).div_(2)
    if not wraps and values.shape[axis] > 1:
        lines = values.movedim(axis, 0)
        rises.movedim(axis, 0)[0] = lines[1] - lines[0]
        rises.movedim(axis, 0)[-1] = lines[-1] - lines[-2]
    return rises
