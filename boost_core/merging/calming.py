"""Removes the blotches that patches leave on skies and walls.

A crop of a featureless surface gives the network nothing to hold on to, and it drifts. So where the whole view
is flat and the patches found no edge, their change is replaced by its average over that surface.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import Size, blur, cell_means, dilate, fade, masked_blur, resize, slope, smoothstep, span_of, view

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
BROAD_SHARE, BROAD_SIGMA = 0.6, 4
# Crops take a plain dark area for a near one. Below these brightnesses and these shares of the whole view's range it
# is a night sky, which they may not bring forward; it ends where its colour changes by this much.
DARK = (0.12, 0.2)
FAR = (0.1, 0.25)
SAME_COLOUR = (0.02, 0.04)
# A dark slope still has its ups and downs, of this share of the range.
SKY_MARGIN = 0.015
# Networks put the sky at their lowest value. If this share of the whole view lies there, nothing may lie beyond.
SKY_SHARE = 0.02


def calm(merged: Tensor, origin: Tensor, picture: Tensor) -> Tensor:
    """The maps are (1, 1, h, w), at any two sizes."""
    size = Size.of(merged.shape)
    grid = size.scaled(min(1, SIDE / min(size))).within(4 * SIDE)
    far, span = origin.min(), span_of(origin)
    before, after = ((resize(values, grid) - far) / span for values in (origin, merged))
    side = grid.area**0.5 / 1.25
    flat = fade(dilate(slope(before), 2) * side, *FLAT_SLOPES)
    quiet = flat * fade(dilate(slope(after), 1) * side, *EDGE_SLOPES)

    change = after - before
    levels = torch.arange(DEPTH_STEPS + 1, device=merged.device).view(-1, 1, 1, 1)
    membership = (1 - (before * DEPTH_STEPS - levels).abs()).clamp(min=0)
    sums = (blur(membership * torch.cat([quiet * change, quiet], 1), AVERAGING_SIGMA * side) * membership).sum(
        0, keepdim=True
    )
    blotch = change - sums[:, :1] / (sums[:, 1:] + 1e-6)
    quiet = quiet * fade(blotch.abs(), *OBJECT_HEIGHTS)

    # The correction is carried on under nearby edges, or each would keep a rim of the blotch.
    correction = (quiet * blotch).lerp(masked_blur(blotch, quiet, 2.5, floor=0.1), 1 - quiet)
    colour = view(picture, grid.scaled(4), merged.device).contiguous()
    near_edges = _near_edges(colour)
    correction = blur(correction, 0.7).lerp(BROAD_SHARE * blur(correction, BROAD_SIGMA), near_edges)
    calmed = merged - resize(correction * span, size)
    dark_sky, ceiling = _dark_sky(before, colour, near_edges)
    calmed = calmed - resize(dark_sky, size) * (calmed - resize(far + ceiling * span, size)).clamp(min=0)
    has_sky = (before < 0.005).float().mean() > SKY_SHARE
    return torch.where(has_sky, calmed.maximum(far), calmed)


def _near_edges(colour: Tensor) -> Tensor:
    contrast = (colour - blur(colour, 1)).abs_().amax(1, keepdim=True)
    return blur(dilate(smoothstep(F.max_pool2d(contrast, 4), *PHOTO_EDGES), BROAD_SIGMA), 1.5)


def _dark_sky(before: Tensor, colour: Tensor, near_edges: Tensor) -> tuple[Tensor, Tensor]:
    """Where the photo is plain and dark and the whole view has it far away; and how near it may be there."""
    small = cell_means(colour, 4)
    dark = fade(small.amax(1, keepdim=True), *DARK)
    open_sky = dark * (1 - near_edges) * fade(before, *FAR)
    # It goes on between and beside things, as far as it keeps its colour.
    level, shade = masked_blur(torch.cat([before, small], 1), open_sky, BROAD_SIGMA).split([1, 3], 1)
    size = Size.of(colour.shape)
    same = fade((colour - resize(shade, size)).abs_().amax(1, keepdim=True), *SAME_COLOUR)
    return same * resize(blur(dilate(open_sky, 2 * BROAD_SIGMA), 1.5), size), level.maximum(before) + SKY_MARGIN
