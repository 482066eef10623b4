"""Working on a few chosen pixels of a tile."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..errors import check_range
from .geometry import Box, Size

# A point's value is the median over this share of the short side around it, so a click on an edge picks one side.
POINT_SHARE = 0.004


def value_at(values: Tensor, point: tuple[float, float]) -> float:
    """Of (H, W) `values`, at (x, y) in 0..1 from the top left."""
    size = Size.of(values.shape)
    for name, share in zip("xy", point, strict=True):
        check_range(f"the point's {name}", share, 0, 1)
    x, y = (round(share * (side - 1)) for share, side in zip(point, size[::-1], strict=True))
    radius = round(POINT_SHARE * min(size))
    return values[max(0, y - radius) : y + radius + 1, max(0, x - radius) : x + radius + 1].median().item()


class Points(NamedTuple):
    """places: indices into the flattened tile, which is `box` of the whole `image`. Values are (N, C, n)."""

    places: Tensor
    box: Box
    image: Size

    @staticmethod
    def where(chosen: Tensor, box: Box, image: Size) -> "Points":
        return Points(chosen.flatten().nonzero()[:, 0], box, image)

    @property
    def rows_and_columns(self) -> tuple[Tensor, Tensor]:
        return self.places // self.box.width, self.places % self.box.width

    def read(self, tile: Tensor) -> Tensor:
        return tile.flatten(2).gather(2, self.places.expand(*tile.shape[:2], -1))

    def write(self, tile: Tensor, values: Tensor) -> None:
        tile.view(*tile.shape[:2], -1).scatter_(2, self.places.expand_as(values), values)

    def sample(self, fields: Tensor) -> Tensor:
        """From (1, C, h, w) fields of the whole picture. Places are clamped, since MPS has no border padding."""
        axes = zip(self.rows_and_columns, self.box[:2], self.image, fields.shape[2:], strict=True)
        down, across = (
            (place * (2 / side)).add_((2 * start + 1) / side - 1).clamp_(1 / cells - 1, 1 - 1 / cells)
            for place, start, side, cells in axes
        )
        return F.grid_sample(fields, torch.stack([across, down], 1)[None, None], align_corners=False)[:, :, 0]
