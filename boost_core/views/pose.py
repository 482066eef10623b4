"""Where a pixel goes as the camera moves. Places are (2, ...) of x and y, in pixels from the picture's centre."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import Size, constant


class Pose(NamedTuple):
    """A pinhole camera's, with its lens shifted and zoomed so that whatever is at the depth `pivot` stays still.

    across, down: in pixels for each unit of depth before the pivot. forward: how much nearer such a unit comes.
    """

    pivot: float
    across: float = 0
    down: float = 0
    forward: float = 0

    @property
    def is_still(self) -> bool:
        return not (self.across or self.down or self.forward)

    def moved(self, places: Tensor, depth: Tensor) -> Tensor:
        """From the photo to this view."""
        nearness = depth - self.pivot
        result = places.addcmul(nearness, self._shift(places))
        return result.div_(torch.rsub(nearness, 1, alpha=self.forward)) if self.forward else result

    def returned(self, places: Tensor, depth: Tensor) -> Tensor:
        """From this view to the photo."""
        shift = self._shift(places)
        return places.addcmul(self.pivot - depth, shift.add(places, alpha=self.forward) if self.forward else shift)

    def _shift(self, places: Tensor) -> Tensor:
        # Made on the device, since sending two numbers would make the host wait.
        is_down = constant((0.0, 1.0), places.device).view(2, *[1] * (places.ndim - 1))
        return torch.rsub(is_down, self.across, alpha=self.across - self.down)


def places_of(size: Size, device: torch.device) -> Tensor:
    rows, columns = (torch.arange(side, device=device) - (side - 1) / 2 for side in size)
    return torch.stack(torch.broadcast_tensors(columns, rows[:, None]))
