"""Means over cells and windows.

MPS's own pooling gets partial cells wrong, and lets one window's rounding error into the next. So only a CPU uses it.
"""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from .geometry import Size


def cell_means(values: Tensor, side: int) -> Tensor:
    """Of (N, C, H, W), in squares of this side. Those at the bottom and the right may be partial."""
    if values.is_cpu:
        return F.avg_pool2d(values, side, ceil_mode=True)
    return _means(values, side, side, (0, -values.shape[3] % side, 0, -values.shape[2] % side))


def window_means(values: Tensor, side: int, overhang: int = 0) -> Tensor:
    """Of a square at every place where it overhangs the border by no more than this."""
    if values.is_cpu:
        return F.avg_pool2d(values, side, 1, overhang, count_include_pad=False)
    return _means(values, side, 1, (overhang,) * 4)


def _means(values: Tensor, side: int, stride: int, margins: tuple[int, ...]) -> Tensor:
    if not any(margins):
        return _windows(values, side, stride).mean((-2, -1))
    sums = _windows(F.pad(values, margins), side, stride).sum((-2, -1))
    return sums / _counts(Size.of(values.shape), side, stride, margins, values.device)


def _windows(values: Tensor, side: int, stride: int) -> Tensor:
    return values.unfold(-2, side, stride).unfold(-2, side, stride)


@lru_cache(maxsize=32)
@torch.inference_mode(False)
def _counts(size: Size, side: int, stride: int, margins: tuple[int, ...], device: torch.device) -> Tensor:
    return _windows(F.pad(torch.ones(size, device=device), margins), side, stride).sum((-2, -1))
