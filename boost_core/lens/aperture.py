"""The shape that a point of light takes when it is out of focus."""

import math

import torch
from torch import Tensor

from ..ops import cell_means
from ..options import Lens

# Samples along each side of a pixel, for an antialiased rim.
SAMPLES = 8
# In a corner, full cat's-eye moves the barrel by this many radii, which leaves a sliver of a third of the shape.
BARREL_SHIFT = 1.1
# A full bright ring is this many times as bright as the middle.
RING_BRIGHTNESS = 3


def bokeh_kernels(lens: Lens, radius: float, places: Tensor) -> Tensor:
    """(n, side, side): for each place, an odd square that sums to 1.

    radius: positive in front of the focus, where a lens turns the shape over.
    places: (n, 2), right and up from the picture's middle, with its corners 1 away.
    """
    margin = max(0, math.ceil(abs(radius) - 0.5))
    if not margin:
        return torch.ones(len(places), 1, 1)
    samples = SAMPLES // 2 if lens.cats_eye else SAMPLES
    axis = ((torch.arange((2 * margin + 1) * samples) + 0.5) / samples - margin - 0.5) / radius
    across = axis * max(lens.anamorphic, 1)
    up = -axis[:, None] / min(lens.anamorphic, 1)
    distance = torch.hypot(across, up)
    if lens.blades >= 3:
        sector = 2 * math.pi / lens.blades
        angle = (torch.atan2(up, across) - math.radians(90 + lens.rotation)) % sector - sector / 2
        distance = distance * angle.cos() / math.cos(sector / 2)
    distance = distance.expand(len(places), -1, -1)
    if lens.cats_eye:
        # Two discs, one shifted each way, so that the picture stays where it is.
        shift_across, shift_up = (BARREL_SHIFT / 2 * lens.cats_eye * places).T[..., None, None]
        for way in (1, -1):
            distance = distance.maximum(torch.hypot(across + way * shift_across, up + way * shift_up))
    edge = (RING_BRIGHTNESS - 1) * distance**6 if lens.rim > 0 else distance**2
    light = cell_means((distance <= 1) * (1 + lens.rim * edge), samples)
    return light / light.sum((1, 2), keepdim=True)
