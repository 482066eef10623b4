"""Depth as a grey image."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from ..depth_map import DepthMap
from ..errors import check_pixels
from ..ops import Box, Size, blur, dilate, resize_depth
from ..options import Hint


def to_grey(depth: DepthMap, hint: Hint, size: Size | None = None, device: torch.device | None = None) -> Tensor:
    """(H, W) in 0..1, where the map is. A `size` takes the place of the hint's. The work is done on `device`."""
    size = size or hint_size(depth.size, hint)
    grey = replace(depth, values=depth.values.to(device)).normalised(hint.outlier_percent).clamp_(0, 1)[None, None]
    if hint.fit == "crop":
        kept = size.scaled(min(depth.size.height / size.height, depth.size.width / size.width))
        grey = grey[Box((depth.size.height - kept.height) // 2, (depth.size.width - kept.width) // 2, *kept).window]
    grey = resize_depth(grey, size)
    if hint.dilate_near:
        grey = _dilate_round(grey, max(1, round(hint.dilate_near / 100 * min(size))))
    if hint.soften:
        grey = blur(grey, hint.soften / 100 * min(size))
    grey = grey[0, 0].clamp_(0, 1).pow_(1 / hint.gamma)
    return (grey if hint.polarity == "near is white" else 1 - grey).to(depth.values.device)


def hint_size(depth: Size, hint: Hint) -> Size:
    size = Size(hint.height, hint.width)
    if not all(size):
        size = depth.scaled(hint.width / depth.width or hint.height / depth.height or 1)
    check_pixels(*size)
    return size


def _dilate_round(values: Tensor, radius: int) -> Tensor:
    """An octagon, from a square and two diagonal lines; a square alone would give round things corners."""
    # Two diagonals alone reach only every other pixel, so the square always keeps a radius of its own.
    diagonal = min(round(0.29 * radius), (radius - 1) // 2)
    values = dilate(values, radius - 2 * diagonal)
    for _ in range(2):
        values = _dilate_diagonally(values, diagonal).flip(3)
    return values


def _dilate_diagonally(values: Tensor, radius: int) -> Tensor:
    values = F.pad(values, (radius,) * 4, mode="replicate")
    covered = 1
    while step := min(covered, 2 * radius + 1 - covered):
        values = torch.maximum(values[..., step:, step:], values[..., :-step, :-step])
        covered += step
    return values
