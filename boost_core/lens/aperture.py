"""The shape that a point of light takes when it is out of focus."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from ..errors import check_range
from ..ops import cell_means

MAX_BLADES = 12
# Samples along each side of a pixel, for an antialiased rim.
SAMPLES = 8
# In a corner, full cat's-eye moves the barrel by this many radii, which leaves a sliver of a third of the shape.
BARREL_SHIFT = 1.1
# A full bright ring is this many times as bright as the middle.
RING_BRIGHTNESS = 3


@dataclass(frozen=True)
class Aperture:
    """blades: fewer than 3 is round. rotation: in degrees, anticlockwise. anamorphic: its height over its width.

    cats_eye: from 0 to 1, how much the lens's barrel cuts the shape towards the picture's corners.
    rim: from -1, a soft edge, to 1, a bright ring.
    """

    blades: int = 0
    rotation: float = 0.0
    anamorphic: float = 1.0
    cats_eye: float = 0.0
    rim: float = 0.0

    def __post_init__(self) -> None:
        check_range("blades", self.blades, 0, MAX_BLADES)
        check_range("rotation", self.rotation, -360, 360)
        check_range("anamorphic", self.anamorphic, 0.25, 4)
        check_range("cats_eye", self.cats_eye, 0, 1)
        check_range("rim", self.rim, -1, 1)

    def kernels(self, radius: float, places: Tensor) -> Tensor:
        """(n, side, side): for each place, an odd square that sums to 1.

        radius: positive in front of the focus, where a lens turns the shape over.
        places: (n, 2), right and up from the picture's middle, with its corners 1 away.
        """
        margin = max(0, math.ceil(abs(radius) - 0.5))
        if not margin:
            return torch.ones(len(places), 1, 1)
        samples = SAMPLES // 2 if self.cats_eye else SAMPLES
        axis = ((torch.arange((2 * margin + 1) * samples) + 0.5) / samples - margin - 0.5) / radius
        across, up = axis * max(self.anamorphic, 1), -axis[:, None] / min(self.anamorphic, 1)
        distance = torch.hypot(across, up)
        if self.blades >= 3:
            sector = 2 * math.pi / self.blades
            angle = (torch.atan2(up, across) - math.radians(90 + self.rotation)) % sector - sector / 2
            distance = distance * angle.cos() / math.cos(sector / 2)
        distance = distance.expand(len(places), -1, -1)
        if self.cats_eye:
            # Two discs, one shifted each way, so that the picture stays where it is.
            shift_across, shift_up = (BARREL_SHIFT / 2 * self.cats_eye * places).T[..., None, None]
            for way in (1, -1):
                distance = distance.maximum(torch.hypot(across + way * shift_across, up + way * shift_up))
        edge = (RING_BRIGHTNESS - 1) * distance**6 if self.rim > 0 else distance**2
        light = cell_means((distance <= 1) * (1 + self.rim * edge), samples)
        return light / light.sum((1, 2), keepdim=True)
