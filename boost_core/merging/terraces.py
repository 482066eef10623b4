"""Removing the terraces that few bits leave on slopes."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import TINY, Size, blur, dilate, fade, resize, span_of

# Half precision and 8-bit estimates leave terraces about this high, as a share of their range, and this wide.
TERRACE_HEIGHT = 0.002
TERRACE_SIGMA = 2
# A map with a count of levels in this range was rounded to eight bits; one with fewer was painted in flat tones.
LEVEL_COUNTS = (8, 256)
# Levels further apart than this share of the range, and than one of 255, are separate surfaces.
MAX_LEVEL_SHARE = 1 / 32
# Each blur takes over from the last wherever it stays within this many levels of the map, so it stops short of steps.
LEVEL_SIGMAS = (1.5, 4, 12, 36)
LEVEL_ERRORS = (0.65, 1.0)


def without_terraces(raw: Tensor) -> Tensor:
    """Smooths away only relief that is too low to be real."""
    ripple = raw - blur(raw, TERRACE_SIGMA)
    spans = raw.amax((2, 3), keepdim=True) - raw.amin((2, 3), keepdim=True)
    in_terraces = ripple / spans.mul_(TERRACE_HEIGHT).add_(TINY)
    # The clamp keeps the Gaussian clear of denormal numbers, which a CPU is slow at.
    is_terrace = in_terraces.square_().clamp_(max=30).neg_().exp_()
    return raw.addcmul(ripple, is_terrace, value=-1)


def without_levels(depth: Tensor) -> Tensor:
    """An 8-bit map, (1, 1, H, W), with smooth slopes however wide their terraces. Any other map is left alone."""
    size = Size.of(depth.shape)
    least, most = LEVEL_COUNTS
    levels = depth.flatten()[:: max(1, size.area >> 16) | 1].unique()
    if not least <= len(levels) <= most:
        return depth
    gaps = F.pad(levels.diff(), (1, 1), value=torch.inf)
    heights = gaps[1:].minimum(gaps[:-1])
    heights = torch.where(
        heights > max(MAX_LEVEL_SHARE * span_of(levels).item(), 1 / 254), heights.min() / 1000, heights
    )
    height = heights[torch.bucketize(depth, (levels[1:] + levels[:-1]) / 2, out_int32=True)]
    result = depth
    for sigma in LEVEL_SIGMAS:
        smooth = blur(depth, sigma)
        cell = round(sigma)
        errors = F.max_pool2d((smooth - depth).abs_().div_(height), cell, ceil_mode=True)
        result = result.lerp(smooth, resize(fade(dilate(errors, 2), *LEVEL_ERRORS), size))
    return result
