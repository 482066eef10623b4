"""Bas-relief and normal maps: depth with its large steps compressed, so that its surfaces' detail shows.

Steep gradients are shrunk and the map is integrated again, as in Weyrich et al. 2007.
"""

import torch
from torch import Tensor

from ..depth_map import DepthMap
from ..ops import TINY, integrate, rise, stretch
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
    down, across = (_central_rise(height, axis, WRAPS[relief.wrap][axis]).mul_(scale) for axis in (0, 1))
    outward = (down.square() + across.square()).add_(1).rsqrt_().mul_(0.5)
    green = down if relief.convention == "OpenGL" else down.neg_()
    return torch.stack([across.neg_().mul_(outward), green.mul_(outward), outward], 2).add_(0.5)


def _central_rise(values: Tensor, axis: int, wraps: bool) -> Tensor:
    if wraps or values.shape[axis] == 1:
        return (values.roll(-1, axis) - values.roll(1, axis)) / 2
    return torch.gradient(values, dim=axis)[0]
