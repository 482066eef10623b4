"""The two sides of a subject whose matte is known. It decides the outline and its gaps, whatever the depth map says."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import blur, dilate, erode, filled, ramp

FAT = 0.035  # How far a map's outline may lie outside the subject, as a share of the short side.
THIN = 0.012  # And inside it.
CORRECTED = (0.01, 0.03)  # A depth that the matte moves by these shares of the range was wrong.
IN_FRONT = (0.07, 0.13)  # What is nearer than the subject by these is no part of it.


class Subject(NamedTuple):
    """sides: as in Outlines. weight: how far they and the matte apply."""

    sides: Tensor
    weight: Tensor


def find_subject(depth: Tensor, matte: Tensor) -> Subject:
    fat, thin = (max(1, round(share * min(depth.shape[2:]))) for share in (FAT, THIN))
    inside = ramp(matte, 0.25, 0.75)
    core = erode(ramp(matte, 0.7, 0.9), thin)
    around = dilate(ramp(matte, 0.1, 0.3), fat)
    clear = torch.cat([1 - around, core])
    # A side with no clear place is guessed from all of it.
    clear.addcmul_(torch.cat([1 - inside, inside]), 1 - clear.amax((2, 3), keepdim=True))
    behind, carried = filled(depth, clear).split(1)
    near = carried.lerp(depth.maximum(carried), inside)
    # What is clearly in front of the subject is no part of its fat outline.
    outside = depth.minimum(behind).lerp(depth, ramp(depth - carried, *IN_FRONT))
    far = depth.lerp(outside, around).lerp(behind, inside)
    extent = blur(dilate(around.maximum(ramp(matte, 0, 0.004)), 2), 0.7)
    # Deep inside a solid subject, the map's own steps count.
    is_solid = ramp(matte, 0.996, 1) * ramp(near - depth, *CORRECTED[::-1])
    return Subject(torch.cat([far, near], 1), extent * blur(1 - erode(is_solid, thin + 2), 0.7))
