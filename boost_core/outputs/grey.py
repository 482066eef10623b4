"""Depth as a grey image."""

from numbers import Real

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from ..depth_map import DepthMap
from ..errors import DepthBoostError, check_choice, check_pixels, check_range
from ..ops import Size, blur, dilate, resize_depth
from ..spec import POLARITIES

FITS = ("crop", "stretch")
# Softening and dilation are percentages of the short side, up to this.
MAX_RADIUS_PERCENT = 10


def to_grey(
    depth: DepthMap,
    size: tuple[int, int] | None = None,
    fit: str = "crop",
    outlier_percent: float = 0,
    polarity: str = "near is white",
    gamma: float = 1,
    soften: float = 0,
    dilate_near: float = 0,
    device: torch.device | None = None,
) -> Tensor:
    """(H, W) in 0..1, where the map is. The work is done on `device`, if one is given.

    A `size` (height, width) of another shape is cut from the centre, as ComfyUI cuts hints.
    """
    check_choice("fit", fit, FITS)
    check_choice("polarity", polarity, POLARITIES)
    check_range("gamma", gamma, 0.1, 10)
    check_range("soften", soften, 0, MAX_RADIUS_PERCENT)
    check_range("dilate_near", dilate_near, 0, MAX_RADIUS_PERCENT)
    target = depth.size if size is None else _checked(size)
    grey = DepthMap(depth.values.to(device), depth.quantiles).normalised(outlier_percent).clamp_(0, 1)[None, None]
    if fit == "crop":
        kept = target.scaled(min(depth.size.height / target.height, depth.size.width / target.width))
        top, left = (depth.size.height - kept.height) // 2, (depth.size.width - kept.width) // 2
        grey = grey[..., top : top + kept.height, left : left + kept.width]
    grey = resize_depth(grey, target)
    if dilate_near:
        grey = _dilate_round(grey, max(1, round(dilate_near / 100 * min(target))))
    if soften:
        grey = blur(grey, soften / 100 * min(target))
    grey = grey[0, 0].clamp_(0, 1).pow_(1 / gamma)
    return (grey if polarity == "near is white" else 1 - grey).to(depth.values.device)


def _checked(size: tuple[int, int]) -> Size:
    if np.shape(size) != (2,) or not all(isinstance(side, Real) and float(side).is_integer() for side in size):
        raise DepthBoostError(f"Give size as (height, width), in whole pixels; it is {size}.")
    check_pixels(*size)
    return Size(*map(int, size))


def _dilate_round(values: Tensor, radius: int) -> Tensor:
    """An octagon, from a square and two diagonal lines; a square alone would give round things corners."""
    # Two diagonals alone reach only every other pixel, so the square always keeps a radius of its own.
    diagonal = min(round(0.29 * radius), (radius - 1) // 2)
    values = dilate(values, radius - 2 * diagonal)
    for _ in range(2):
        values = _dilate_diagonally(values, diagonal).flip(3)
    return values


def _dilate_diagonally(values: Tensor, radius: int) -> Tensor:
    values, covered = F.pad(values, (radius,) * 4, mode="replicate"), 1
    while step := min(covered, 2 * radius + 1 - covered):
        values = torch.maximum(values[..., step:, step:], values[..., :-step, :-step])
        covered += step
    return values
