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
    smooth = blur(torch.cat([colour.contiguous(), base / span_of(base)], 1), 1)
    shading = blur(smooth, SHADING_SIGMA)

    def contrasts(axis: int) -> tuple[Tensor, Tensor]:
        """The photo's, in its strongest channel, and the base's."""
        red, green, blue, depth = rise(smooth, axis).abs_().sub_(rise(shading, axis).abs_()).split(1, 1)
        return red.maximum(green).maximum(blue), depth

    photo_down, base_down = contrasts(2)
    photo_across, base_across = contrasts(3)
    in_photo = ramp(dilate(torch.cat([photo_down, photo_across], 1), PHOTO_EDGE_REACH), *PHOTO_EDGES)
    in_base = ramp(dilate(base_down.maximum(base_across), BASE_STEP_REACH), *BASE_STEPS)
    return blur(smoothstep(in_photo.maximum(in_base)), 2)
