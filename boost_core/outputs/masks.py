"""Selecting by depth."""

import torch
from torch import Tensor

from ..depth_map import DepthMap
from ..errors import check_range
from ..ops import smoothstep


def to_mask(depth: DepthMap, far: float, near: float, softness: float = 0.02) -> Tensor:
    """1 between two depths, in 0..1 of the map's range, fading to 0 over `softness` outside them."""
    check_range("near", near, 0, 1)
    check_range("far", far, 0, near)
    check_range("softness", softness, 0, 1)
    values = depth.normalised().clamp_(0, 1)
    outside = torch.maximum(far - values, values - near)
    return 1 - smoothstep(outside, 0, max(softness, 1e-6))
