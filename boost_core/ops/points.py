"""The value under a click."""

from torch import Tensor

from ..errors import check_range
from .geometry import Box, Size
from .pictures import Array

# A point's value is the median over this share of the short side around it, so a click on an edge picks one side.
POINT_SHARE = 0.004

# What to focus on: a share of the depth's range, a point, or a mask.
Focus = float | tuple[float, float] | Array


def value_at(values: Tensor, point: tuple[float, float]) -> float:
    """Of (H, W) `values`, at (x, y) in 0..1 from the top left."""
    size = Size.of(values.shape)
    for name, share in zip("xy", point, strict=True):
        check_range(f"the point's {name}", share, 0, 1)
    x, y = (round(share * (side - 1)) for share, side in zip(point, size[::-1], strict=True))
    return values[Box(y, x, 1, 1).grown(round(POINT_SHARE * min(size)), size).window].median().item()
