"""Bas-relief and normal maps: depth with its large steps compressed, so that its surfaces' detail shows.

Steep gradients are shrunk and the map is integrated again, as in Weyrich et al. 2007.
"""

import torch
from torch import Tensor

from ..depth_map import DepthMap
from ..ops import TINY, Size, integrate, rise, stretch, strips_of
from ..options import WRAPS, Relief

# A slope starts to count as a step at this many times the picture's typical slope.
STEP_SLOPE = 4
# At full compression, a step keeps this share of its height.
LEAST_SHARE = 0.01
# The typical slope is that of one row in this many.
SAMPLED_ROWS = 8
# At a strength of 1, the relief is this high, as a share of its long side.
RELIEF_HEIGHT = 0.15


def to_height(depth: DepthMap, relief: Relief) -> Tensor:
    """(H, W) from 0, the lowest, to 1."""
    values = depth.normalised(0)
    wraps = WRAPS[relief.wrap]
    if not relief.compression:
        return values.clamp_(0, 1)
    down, across = (rise(values, axis, wraps[axis]) for axis in (0, 1))
    steepness = torch.hypot(down, across)
    # The root's mean, squared: steps sway it little, and unlike a median it is not 0 when half the map is flat.
    knee = STEP_SLOPE * steepness[::SAMPLED_ROWS].sqrt().mean().square() + TINY
    kept = LEAST_SHARE**relief.compression
    # A Butterworth curve: 1 on slopes, and 0 on steps.
    is_slope = steepness.div_(knee).square_().square_().add_(1).reciprocal_()
    share = is_slope.mul_(1 - kept).add_(kept)
    down *= share
    across *= share
    return stretch(integrate(down, across, wraps))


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
