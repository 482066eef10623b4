"""Working on a few chosen pixels of a tile."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .geometry import Box, Size


def points_of(chosen: Tensor, box: Box, image: Size) -> tuple[tuple[Tensor, ...], Tensor]:
    """The indices of the chosen pixels in `box`, and their (n, 2) points (x, y) in the image, in 0..1."""
    rows, columns = chosen.nonzero().unbind(1)
    points = torch.stack([(columns + box.left + 0.5) / image.width, (rows + box.top + 0.5) / image.height], 1)
    return (rows, columns), points


def sample(fields: Tensor, points: Tensor) -> Tensor:
    """(1, C, h, w) at those points, as (n, C). They are clamped, since MPS has no border padding."""
    limits = [1 - 1 / side for side in fields.shape[:1:-1]]
    grid = torch.stack([(2 * each - 1).clamp(-limit, limit) for each, limit in zip(points.T, limits, strict=True)], 1)
    return F.grid_sample(fields, grid[None, None], align_corners=False)[0, :, 0].T
