"""Moving each depth step onto the photo's own outline, from coarse to fine, and making it sharp at full size."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..ops import Size, blur, dilate, resize, resize_depth, resized_strips, smoothstep, span_of, view
from .hardening import steepen
from .sides import ALPHA_RULE, CELL, SIDE_RULE, OutlineFinder, Sides
from .steps import RADIUS
from .tiles import find_rule

# The network looks at sizes an octave apart, down to this short side, at which a depth network's errors are in sight.
COARSEST_SIDE = 100
# It sees a photo of more pixels than this at half size. Its rule is still applied to every pixel.
FULL_SIZE_PIXELS = 2_500_000
# At a coarse size a table's top looks like a step, so a coarse look counts only around what it finds grossly wrong:
# a patch of about this sigma that it pushes back by this share of the range, and this many pixels around that.
GROSS_SIGMA, GROSS_ERRORS, GROSS_REACH = 2, (0.15, 0.25), 8
# There it replaces the finer map wherever it moves a pixel by this share of the range.
MOVED = (0.01, 0.05)
# On real photos the network is surer than it should be. Its logits are scaled down by this, and its rule applies
# only as its own weight rises through these.
SIDE_CONFIDENCE = 0.5
SURE = (0.3, 1.0)


@torch.no_grad()
def snap(depth: Tensor, picture: Tensor, finder: OutlineFinder) -> Tensor:
    """(1, 1, h, w) to the picture's size."""

    size = Size.of(picture.shape)
    # Where the network sees a smaller copy, its steps are made as many times steeper, to stay a few pixels wide.
    enlargement = size.height / _looks(size)[-1].height

    def mix(sides: Sides, values: Tensor) -> Tensor:
        logit, weight = SIDE_CONFIDENCE * enlargement * sides.logit, smoothstep(sides.on_outline, *SURE)
        return sides._replace(logit=logit, on_outline=weight).mixed(values)

    return steepen(_follow(depth, picture, finder, SIDE_RULE, mix), round(RADIUS * enlargement))


@torch.no_grad()
def matte(depth: Tensor, picture: Tensor, finder: OutlineFinder, select: Callable[[Tensor], Tensor]) -> Tensor:
    """`select` of each pixel's depth, at the picture's size. On an outline, of both its depths, mixed by alpha."""

    def mix(sides: Sides, values: Tensor) -> Tensor:
        return sides._replace(far=select(sides.far), near=select(sides.near)).mixed(select(values))

    return _follow(depth, picture, finder, ALPHA_RULE, mix)


def coarsely_snapped(depth: Tensor, small: Tensor, colour: Tensor, rule: Tensor) -> Tensor:
    """`depth` with the moves that `rule` makes on `small`, its coarser copy."""
    snapped, size = Sides.of(resize(rule, Size.of(small.shape)), small, colour).mixed(small), Size.of(depth.shape)
    gross = smoothstep(blur((small - snapped).clamp(min=0), GROSS_SIGMA), *GROSS_ERRORS)
    around = blur(dilate(gross, GROSS_REACH), GROSS_REACH / 3)
    moved = dilate(smoothstep((snapped - small).abs(), *MOVED), 1)
    return depth.lerp(resize_depth(snapped, size), resize(around * moved, size))


def _follow(
    depth: Tensor,
    picture: Tensor,
    finder: OutlineFinder,
    channels: slice,
    finish: Callable[[Sides, Tensor], Tensor],
) -> Tensor:
    size, least, span = Size.of(picture.shape), depth.min(), span_of(depth)
    *coarse, finest = _looks(size)
    depth = (depth - least) / span
    if depth[0].numel() > size.area:
        depth = resize(depth, size)
    colour = view(picture, finest, depth.device).contiguous()
    for look in coarse:
        depth = resize_depth(depth, max(look, Size.of(depth.shape)))
        small, small_colour = resize(depth, look), resize(colour, look)
        depth = coarsely_snapped(depth, small, small_colour, find_rule(small, small_colour, finder, SIDE_RULE))
    rule = find_rule(resize_depth(depth, finest), colour, finder, channels)

    result = resize_depth(depth, size)
    for rows, strip in resized_strips(rule, size):
        values = result[:, :, rows]
        sides = Sides.of(strip, values, picture[:, :, rows].to(depth.device).contiguous() / 255)
        far, near, values = (torch.addcmul(least, each, span) for each in (sides.far, sides.near, values))
        result[:, :, rows] = finish(sides._replace(far=far, near=near), values)
    return result


def _looks(size: Size) -> list[Size]:
    looks = [size.scaled(1 if size.area <= FULL_SIZE_PIXELS else 0.5, CELL)]
    while min(looks[0]) >= 2 * COARSEST_SIDE:
        looks.insert(0, looks[0].scaled(0.5, CELL))
    return looks
