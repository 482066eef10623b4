"""Removes the blotches that patches leave on skies and walls.

A crop of a featureless surface gives the network nothing to hold on to, and it drifts. So where the whole view
is flat and the patches found no edge, their change is replaced by its average over that surface.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import Size, blur, dilate, masked_blur, resize, slope, smoothstep, span_of, view

# The work is done at this short side. Blotches are far larger than its pixels.
SIDE = 192
# Slopes, in ranges per short side: the whole view is flat below the first pair; a patch has an edge above the second.
FLAT_SLOPES = (0.7, 1.5)
EDGE_SLOPES = (0.8, 1.6)
# Changes are averaged this far, as a share of the short side, and among depths this many steps of the range apart.
AVERAGING_SIGMA = 0.12
DEPTH_STEPS = 8
# A change that stands out from its surface by more than this share of the range is an object, not a blotch.
OBJECT_HEIGHTS = (0.04, 0.1)
# Where the photo has sharp edges of this contrast, a faint step may be real, as distant ones are. There only this
# share of the correction is made, blurred over this many cells, so that it can tilt a surface but not flatten a step.
PHOTO_EDGES = (0.01, 0.02)
BROAD_SHARE, BROAD_SIGMA = 0.5, 4
# Networks put the sky at their lowest value. If this share of the whole view lies there, nothing may lie beyond.
SKY_SHARE = 0.02


def calm(merged: Tensor, origin: Tensor, picture: Tensor) -> Tensor:
    """The maps are (1, 1, h, w), at any two sizes."""
    size = Size.of(merged.shape)
    grid = size.scaled(min(1, SIDE / min(size))).within(4 * SIDE)
    far, span = origin.min(), span_of(origin)
    before, after = ((resize(values, grid) - far) / span for values in (origin, merged))
    side = grid.area**0.5 / 1.25
    flat = 1 - smoothstep(dilate(slope(before), 2) * side, *FLAT_SLOPES)
    quiet = flat * (1 - smoothstep(dilate(slope(after), 1) * side, *EDGE_SLOPES))

    change = after - before
    levels = torch.arange(DEPTH_STEPS + 1, device=merged.device).view(-1, 1, 1, 1)
    membership = (1 - (before * DEPTH_STEPS - levels).abs()).clamp(min=0)
    sums = (blur(membership * torch.cat([quiet * change, quiet], 1), AVERAGING_SIGMA * side) * membership).sum(
        0, keepdim=True
    )
    blotch = change - sums[:, :1] / (sums[:, 1:] + 1e-6)
    quiet = quiet * (1 - smoothstep(blotch.abs(), *OBJECT_HEIGHTS))

    # The correction is carried on under nearby edges, or each would keep a rim of the blotch.
    correction = (quiet * blotch).lerp(masked_blur(blotch, quiet, 2.5, floor=0.1), 1 - quiet)
    correction = blur(correction, 0.7).lerp(
        BROAD_SHARE * blur(correction, BROAD_SIGMA), _near_edges(picture, grid, merged.device)
    )
    calmed = merged - resize(correction * span, size)
    has_sky = (before < 0.005).float().mean() > SKY_SHARE
    return torch.where(has_sky, calmed.maximum(far), calmed)


def _near_edges(picture: Tensor, grid: Size, device: torch.device) -> Tensor:
    colour = view(picture, grid.scaled(4), device).contiguous()
    contrast = (colour - blur(colour, 1)).abs_().amax(1, keepdim=True)
    return blur(dilate(smoothstep(F.max_pool2d(contrast, 4), *PHOTO_EDGES), BROAD_SIGMA), 1.5)
