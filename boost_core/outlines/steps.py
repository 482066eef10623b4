"""Telling a step between two surfaces from a slope."""

import torch
from torch import Tensor

from ..ops import TINY, dilate, smoothstep

# A network's step fits within this many of its own pixels on each side.
RADIUS = 3
STEP_WIDTH = 2 * RADIUS + 1
# Steps are told from slopes by the share of a wider window's rise that falls within the radius: 3/8 on a slope.
WIDE_RADIUS = 8
STEP_SHARES = (0.39, 0.55)
# Steps lower than this share of the map's range are left soft: they may be noise.
STEP_HEIGHTS = (0.005, 0.02)


def find_steps(depth: Tensor, span: Tensor | float, radius: int = RADIUS) -> tuple[Tensor, Tensor, Tensor]:
    """For each pixel: the far and near values around it, and from 0 to 1 how surely they are two sides of a step."""
    # Upside down for the far side, so that one dilation finds both.
    extremes = dilate(torch.cat([-depth, depth], 1), radius)
    further = round(radius * WIDE_RADIUS / RADIUS) - radius
    # A slope that carries on to one side is a slope, even if it meets a plateau or the border on the other.
    beyond = dilate(extremes, further).sub_(extremes).amax(1, keepdim=True)
    far = -extremes[:, :1]
    near = extremes[:, 1:]
    height = near - far
    share = height / height.add(beyond, alpha=2).add_(TINY)
    return far, near, smoothstep(share, *STEP_SHARES).mul_(smoothstep(height.div_(span), *STEP_HEIGHTS))
