"""The shape that a point of light takes when it is out of focus."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from ..errors import DepthBoostError, check_range

MAX_BLADES = 12
# Samples along each side of a pixel, for an antialiased rim.
SAMPLES = 8


@dataclass(frozen=True)
class Aperture:
    """blades: 0 for round. rotation: in degrees, anticlockwise. anamorphic: the shape's height over its width."""

    blades: int = 0
    rotation: float = 0.0
    anamorphic: float = 1.0

    def __post_init__(self) -> None:
        if self.blades not in (0, *range(3, MAX_BLADES + 1)):
            raise DepthBoostError(
                f"Set blades to 0 for a round aperture, or from 3 to {MAX_BLADES}; it is {self.blades}."
            )
        check_range("rotation", self.rotation, -360, 360)
        check_range("anamorphic", self.anamorphic, 0.25, 4)

    def kernel(self, radius: float) -> Tensor:
        """An odd square that sums to 1. A lens turns the shape over in front of the focus, where radius is positive."""
        margin = max(0, math.ceil(abs(radius) - 0.5))
        if not margin:
            return torch.ones(1, 1)
        axis = ((torch.arange((2 * margin + 1) * SAMPLES) + 0.5) / SAMPLES - margin - 0.5) / radius
        across, up = axis * max(self.anamorphic, 1), -axis[:, None] / min(self.anamorphic, 1)
        distance = torch.hypot(across, up)
        if self.blades:
            sector = 2 * math.pi / self.blades
            angle = (torch.atan2(up, across) - math.radians(90 + self.rotation)) % sector - sector / 2
            distance = distance * angle.cos() / math.cos(sector / 2)
        coverage = F.avg_pool2d((distance <= 1).float()[None], SAMPLES)[0]
        return coverage / coverage.sum()
