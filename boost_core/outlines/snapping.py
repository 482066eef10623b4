"""Moving each depth step onto the photo's own outline, from coarse to fine, and making it sharp at full size."""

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
    strips_of,
    view,
)
from .sides import CELL, RULE_CHANNELS, SIDE_RULE, OutlineFinder, Sides
from .tiles import find_rule

# The coarse network looks at these short sides, at which the whole width of a fat outline is in its sight.
COARSE_SIDES = (136, 168)
# The fine one looks at half size and at full size, and at further octaves down to this, below which no strand shows.
STRAND_SIDE = 400
# In log odds, how much worse it is for the coarse network to cut into a subject than to leave it fat. For `holes`.
CAUTION = 1.7
# A photo of more pixels than this is seen at half size. The rule is still applied to every pixel.
FULL_SIZE_PIXELS = 2_500_000
# At a coarse size a table's top looks like a step, so a coarse look counts only around what it finds grossly wrong:
# a patch of about this sigma that it pushes back by this share of the range, and this many pixels around that.
GROSS_SIGMA, GROSS_ERRORS, GROSS_REACH = 2, (0.07, 0.17), 8
# There it replaces the finer map wherever it moves a pixel by this share of the range.
MOVED = (0.01, 0.05)
# It pushes no pixel back that is more than this many from the far side.
DRAIN_REACH = 24
# On real photos the network is surer than it should be. Its logits are scaled down by this, which keeps hair soft, and
# its rule applies only as its own weight rises through these.
SIDE_CONFIDENCE = 0.5
SURE = (0.3, 1.0)
# The photo is sharp where a blur of this sigma divides the energy of its edges by this much, within that many cells.
SOFTENING_SIGMA, SHARP, SHARPNESS_SIGMA = 2, (1.65, 2.15), 4


@torch.no_grad()
def snap(depth: Tensor, picture: Tensor, finder: OutlineFinder) -> Tensor:
    """(1, 1, h, w) to the picture's size."""
    size, least, span = Size.of(picture.shape), depth.min(), span_of(depth)
    fine = _fine_sizes(size)
    coarse = [size.scaled(side / min(size), CELL) for side in COARSE_SIDES if side < min(fine[0])]
    depth = (depth - least) / span
    if depth[0].numel() > size.area:
        depth = resize(depth, size)
    if (earlier := coarse + fine[:-1]) and depth[0].numel() < earlier[-1].area:
        depth = resize_depth(depth, fine[-1])
    colour = view(picture, fine[-1], depth.device).contiguous()
    for look in coarse:
        small, small_colour = resize(depth, look), resize(colour, look)
        rule = find_rule(small, small_colour, finder, SIDE_RULE, coarse=True)
        depth = coarsely_snapped(depth, small, small_colour, rule, cautious=True)
    colours = [resize(colour, look) for look in fine]
    sharpness = _sharpness(colours[0])
    for look, small_colour in zip(fine, colours, strict=True):
        is_last = look is fine[-1]
        small = resize_depth(depth, look) if is_last else resize(depth, look)
        rule = find_rule(small, small_colour, finder, SIDE_RULE)
        rule[:, 2:3] *= resize(sharpness, Size.of(rule.shape))
        if not is_last:
            depth = coarsely_snapped(depth, small, small_colour, rule)

    # Where the network sees a smaller copy, its steps are made as many times steeper, to stay a few pixels wide.
    steepness = SIDE_CONFIDENCE * size.height / fine[-1].height
    result = resize_depth(depth, size)
    for box in strips_of(size, RULE_CHANNELS, depth.device):
        rows, strip = box.rows, resized_part(rule, size, box)
        values = result[:, :, rows]
        sides = Sides.of(strip, values, picture[:, :, rows].to(depth.device).contiguous() / 255)
        sides = sides._replace(logit=steepness * sides.logit, on_outline=smoothstep(sides.on_outline, *SURE))
        result[:, :, rows] = least.addcmul(sides.mixed(values), span)
    return result


def coarsely_snapped(depth: Tensor, small: Tensor, colour: Tensor, rule: Tensor, cautious: bool = False) -> Tensor:
    """`depth` with the moves that `rule` makes on `small`, its coarser copy.

    cautious: it only pushes back, and only what it is sure of.
    """
    sides, size = Sides.of(resize(rule, Size.of(small.shape)), small, colour), Size.of(depth.shape)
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
    drained, limit = -before, -snapped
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
    sizes = [size.scaled(1 if size.area <= FULL_SIZE_PIXELS else 0.5, CELL)]
    while min(sizes[0]) >= 2 * (STRAND_SIDE if len(sizes) > 1 else COARSE_SIDES[-1] + CELL):
        sizes.insert(0, sizes[0].scaled(0.5, CELL))
    return sizes
