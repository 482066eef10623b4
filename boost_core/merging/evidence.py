"""Where a patch has anything to see.

On a plain sky, wall or cheek it has not, and what it adds there is its own drift, or a step that it made up.
"""

import torch
from torch import Tensor

from ..ops import blur, dilate, ramp, rise, smoothstep, span_of

# Shading and slopes, which survive a blur of this sigma, are neither edges nor steps.
SHADING_SIGMA = 8
PHOTO_EDGES = (0.002, 0.008)  # The photo has an edge from this contrast between neighbouring pixels.
PHOTO_EDGE_REACH = 2  # A patch's step may lie this many pixels from it.
BASE_STEPS = (0.002, 0.007)  # The base has a step from this slope, in ranges a pixel.
BASE_STEP_REACH = 16  # A patch may move it by this many pixels.


def evidence(colour: Tensor, base: Tensor) -> Tensor:
    """(1, 2, h, w), from 0 to 1: for a rise downwards, and for one across."""
    smooth = blur(torch.cat([colour, base / span_of(base)], 1).contiguous(), 1)
    rises, shading = (
        torch.stack([rise(each[0], 1), rise(each[0], 2)]) for each in (smooth, blur(smooth, SHADING_SIGMA))
    )
    contrast = rises.abs_().sub_(shading.abs_())
    in_photo = ramp(dilate(contrast[None, :, :3].amax(2), PHOTO_EDGE_REACH), *PHOTO_EDGES)
    in_base = ramp(dilate(contrast[None, :, 3].amax(1, keepdim=True), BASE_STEP_REACH), *BASE_STEPS)
    return blur(smoothstep(in_photo.maximum(in_base)), 2)
