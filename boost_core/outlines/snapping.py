"""Moving each depth step onto the photo's own outline, from coarse to fine, and making it sharp at full size."""

import math

import torch
from torch import Tensor

from ..ops import (
    TINY,
    Size,
    blur,
    cell_means,
    dilate,
    ramp,
    resize,
    resize_depth,
    resized_part,
    rise,
    smoothstep,
    span_of,
    tiles_of,
    view,
)
from .sides import CELL, CLASSIFIER_CHANNELS, ON_OUTLINE, SIDE_CLASSIFIER, OutlineFinder, Sides
from .tiles import find_classifier

# The coarse network runs at these short sides, at which the whole width of a fat outline is in its sight.
COARSE_SIDES = (136, 168)
# The fine one runs at half size and at full size, and at further octaves down to this, below which no strand shows.
STRAND_SIDE = 400
# In log odds, how much worse it is for the coarse network to cut into a subject than to leave it fat. For `holes`.
CAUTION = 1.7
# A photo of more pixels than this is classified at half size, and that is applied to every pixel.
FULL_SIZE_PIXELS = 2_500_000
# Or at this many, if that is less: more megapixels give a subject no more strands.
LARGE_PIXELS = 1_600_000
# At a coarse size a table's top looks like a step, so a coarse scale counts only around what it finds far wrong:
# a patch of about this sigma that it pushes back by this share of the range, and this many pixels around that.
GROSS_SIGMA = 2
GROSS_ERRORS = (0.07, 0.17)
GROSS_REACH = 8
# There it replaces the finer map wherever it moves a pixel by this share of the range.
MOVED = (0.01, 0.05)
# It pushes no pixel back that is more than this many from the far side.
DRAIN_REACH = 24
# On real photos the network is surer than it should be. Its logits are scaled down by this, which keeps hair soft, and
# its classifier applies only as its own weight rises through these.
SIDE_CONFIDENCE = 0.5
SURE = (0.3, 1.0)
SOFTENING_SIGMA = 2  # The photo is sharp where a blur of this sigma...
SHARP = (1.65, 2.15)  # ...divides the energy of its edges by this much...
SHARPNESS_SIGMA = 4  # ...within this many cells.


@torch.no_grad()
def snap(depth: Tensor, picture: Tensor, finder: OutlineFinder) -> Tensor:
    """(1, 1, h, w) to the picture's size."""
    size = Size.of(picture.shape)
    least = depth.min()
    span = span_of(depth)
    depth, classifier = _from_coarse_to_fine((depth - least) / span, picture, finder)
    # Where the network sees a smaller copy, its steps are made as many times steeper, to stay a few pixels wide.
    steepness = SIDE_CONFIDENCE * size.height / (CELL * classifier.shape[2])
    result = resize_depth(depth, size)
    cells = Size.of(classifier.shape)
    for box in tiles_of(size, CLASSIFIER_CHANNELS, depth.device):
        values = result[box.window]
        if depth.is_cpu and classifier[:, ON_OUTLINE][box.mapped(size, cells).grown(2, cells).window].max() <= SURE[0]:
            continue
        colour = picture[box.window].to(depth.device).contiguous() / 255
        sides = Sides.of(resized_part(classifier, size, box), values, colour)
        sides = sides._replace(logit=steepness * sides.logit, on_outline=smoothstep(sides.on_outline, *SURE))
        result[box.window] = sides.mixed(values)
    return result.mul_(span).add_(least)


def _from_coarse_to_fine(depth: Tensor, picture: Tensor, finder: OutlineFinder) -> tuple[Tensor, Tensor]:
    """The map, snapped at every scale but the finest; and the classifier of that one."""
    size = Size.of(picture.shape)
    *fine, finest = _fine_sizes(size)
    coarse = [size.scaled(side / min(size), CELL) for side in COARSE_SIDES if side < min([*fine, finest][0])]
    depth = resize(depth, min(Size.of(depth.shape), size, finest.scaled(2), key=lambda each: each.area))
    if coarse + fine and depth[0].numel() < (coarse + fine)[-1].area:
        depth = resize_depth(depth, finest)
    colour = view(picture, finest, depth.device).contiguous()
    sharpness = _sharpness(resize(colour, [*fine, finest][0]))

    for scale in coarse + fine:
        is_coarse = scale in coarse
        small, small_colour = (resize(each, scale) for each in (depth, colour))
        classifier = find_classifier(
            small, small_colour, finder, SIDE_CLASSIFIER, is_coarse, None if is_coarse else sharpness
        )
        depth = coarsely_snapped(depth, small, small_colour, classifier, cautious=is_coarse)
    return depth, find_classifier(resize_depth(depth, finest), colour, finder, SIDE_CLASSIFIER, where=sharpness)


def coarsely_snapped(
    depth: Tensor, small: Tensor, colour: Tensor, classifier: Tensor, cautious: bool = False
) -> Tensor:
    """`depth` with the moves that `classifier` makes on `small`, its coarser copy.

    cautious: it only pushes back, and only what it is sure of.
    """
    sides = Sides.of(resize(classifier, Size.of(small.shape)), small, colour)
    size = Size.of(depth.shape)
    if cautious:
        snapped = sides._replace(logit=sides.logit + CAUTION).mixed(small).minimum(small)
    else:
        snapped = sides.mixed(small)
    snapped = _without_pits(snapped, small)
    pushed = small - snapped
    gross = smoothstep(blur(pushed.clamp(min=0), GROSS_SIGMA), *GROSS_ERRORS)
    around = blur(dilate(gross, GROSS_REACH), GROSS_REACH / 3)
    moved = dilate(smoothstep(pushed.abs(), *MOVED), 1)
    return depth.lerp(resize_depth(snapped, size), resize(around * moved, size))


def _without_pits(snapped: Tensor, before: Tensor) -> Tensor:
    """Morphological reconstruction: a pixel goes back only as far as it can drain to a place that was that far.

    At a coarse size an eye is a few pixels from the outline, and may have the background's colour.
    """
    # Upside down, since a GPU dilates in one operation and erodes in three.
    drained = -before
    limit = -snapped
    for _ in range(DRAIN_REACH):
        drained = dilate(drained, 1).minimum(limit)
    return -drained


def _sharpness(colour: Tensor) -> Tensor:
    """For each cell, from 0 to 1. An outline that is out of focus has no detail to follow, and would turn mottled."""
    grey = colour.mean(1, keepdim=True)
    both = torch.cat([grey, blur(grey, SOFTENING_SIGMA)], 1)
    energies = cell_means(torch.hypot(rise(both, 2), rise(both, 3)).square_(), CELL)
    before, after = blur(energies, SHARPNESS_SIGMA).add_(TINY).split(1, 1)
    return ramp(before / after, *SHARP)


def _fine_sizes(size: Size) -> list[Size]:
    """The sizes at which the fine network sees the photo, from the smallest."""
    sizes = [size.scaled(1 if size.area <= FULL_SIZE_PIXELS else min(0.5, math.sqrt(LARGE_PIXELS / size.area)), CELL)]
    while min(sizes[0]) >= 2 * (STRAND_SIDE if len(sizes) > 1 else COARSE_SIDES[-1] + CELL):
        sizes.insert(0, sizes[0].scaled(0.5, CELL))
    return sizes
