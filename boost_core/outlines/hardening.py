"""Hard edges: a pixel between a near and a far surface lies on neither, which misleads anything that reads depth."""

import torch
from torch import Tensor

from ..ops import dilate, erode, in_strips, span_of
from .steps import find_steps

# A pixel is on a ramp when its neighbours lie on both sides of it, the closer by this share of their whole rise.
RAMP_SHARE = 0.08


def harden(depth: Tensor, radius: int = 3, span: float | None = None) -> Tensor:
    """Gives each pixel on a soft step, (1, 1, H, W), its closer side's value. Slopes and hard steps are left alone.

    span: the whole map's range, if this is a part of it.
    """
    span = span or span_of(depth).item()
    return in_strips(lambda strip: _harden(strip, span, radius), depth, axis=2, margin=3 * radius)


def _harden(depth: Tensor, span: float, radius: int) -> Tensor:
    far, near, certainty = find_steps(depth, span, radius)
    below = depth - erode(depth, 1)
    above = dilate(depth, 1) - depth
    on_ramp = (certainty > 0.5) & (below.minimum(above) > RAMP_SHARE * (below + above))
    return torch.where(on_ramp, torch.where(2 * depth > far + near, near, far), depth)
