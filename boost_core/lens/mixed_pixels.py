"""The pixels of a tile that hold two surfaces: those of soft edges, and those on either side of a hard outline."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import Box, Points, Size, dilate, erode
from ..outlines import RULE_CHANNELS
from .coding import encode
from .soft_edges import SoftEdges, showing_radius, two_sides
from .strands import with_strands

# The network's rule is not worth applying below this weight.
LEAST_WEIGHT = 0.03
# A hard outline is a jump of this many pixels of blur radius between neighbours, where the network changes alpha by
# less than this.
RIM_JUMP, HARD_CHANGE = 2, 0.6
# Beside a hard outline, the smooth guess at a side's colour counts as this many pixels.
GUESS_WEIGHT = 0.01


class Mixed(NamedTuple):
    """The n pixels of a tile that hold two surfaces. The rest are (1, C, n).

    unsure: from 0 to 1, how far the colours may correct alpha.
    """

    points: Points
    far: Tensor
    near: Tensor
    alpha: Tensor
    unsure: Tensor
    colours: Tensor


def mixed_pixels(
    edges: SoftEdges, box: Box, image: Size, depth: Tensor, linear: Tensor, radius_of: Callable[[Tensor], Tensor]
) -> Mixed | None:
    """`depth` and `linear` RGB are the tile's, (1, C, h, w). `radius_of` gives a depth's blur radius."""
    applies = edges.weight > LEAST_WEIGHT
    for axis, start, count, side in zip((2, 3), box[:2], box.size, image, strict=True):
        places = torch.arange(start + 0.5, start + count, device=depth.device) * (edges.fields.shape[axis] / side)
        applies = applies.index_select(axis, places.int())
    if edges.matte is None:
        extremes = torch.cat([erode(depth, 1), dilate(depth, 1)], 1)
        behind, before = radius_of(extremes).split(1, 1)
        rim = (before - behind > RIM_JUMP) & (behind.abs_().minimum(before.abs_()) < 2 * showing_radius(image))
        applies |= rim
    points = Points.where(applies, box, image)
    if not len(points.places):
        return None
    own, light = points.read(depth), points.read(linear).clamp_(0, 1)
    srgb, (rule, colours, strands) = (
        encode(light),
        points.sample(edges.fields).tensor_split([RULE_CHANNELS, RULE_CHANNELS + 6], 1),
    )
    if edges.matte is not None:
        matte = points.read(edges.matte[..., box.rows, box.columns].to(depth.device))
        return Mixed(points, *two_sides(rule, own, srgb, matte), torch.zeros_like(matte), colours)

    far, near, alpha = two_sides(rule, own, srgb, None)
    alpha = with_strands(alpha, strands, light)
    (least, most), on_rim = points.read(extremes).split(1, 1), points.read(rim)
    middle = least.lerp(most, 0.5)
    hard = on_rim & ((alpha - (own > middle).float()).abs_() < HARD_CHANGE)
    # A pixel's own depth there may be what is left of a ramp, and one blurred pixel among sharp ones is a hole.
    far, near = torch.where(hard, least, far), torch.where(hard, most, near)
    chosen = on_rim.flatten().nonzero()[:, 0]
    rim_points = points._replace(places=points.places[chosen])
    colours[..., chosen] = _beside(rim_points, middle[..., chosen], depth, linear, rim, colours[..., chosen])
    return Mixed(
        points,
        far,
        near,
        alpha,
        (4 * alpha * (1 - alpha)).sqrt_().sqrt_().maximum(on_rim) * (1 - strands[:, -1:]),
        colours,
    )


def _beside(points: Points, middle: Tensor, depth: Tensor, linear: Tensor, rim: Tensor, guess: Tensor) -> Tensor:
    """Each side's colour from the closest pixels that are clear of the outline, or else the guess."""
    offsets = torch.arange(-2, 3, device=depth.device)[:, None]
    rows, columns = (
        (axis + offsets).clamp_(0, side - 1)
        for axis, side in zip(points.rows_and_columns, points.box.size, strict=True)
    )
    around = points._replace(places=columns.add(rows[:, None], alpha=points.box.width).flatten())
    depths, on_rim, colours = (
        around.read(each)[0].unflatten(1, (len(offsets) ** 2, len(points.places))) for each in (depth, rim, linear)
    )
    clear = (~on_rim).float()
    on_near = clear * (depths > middle)
    weights = torch.stack([clear - on_near, on_near])
    total = (weights * colours).sum(2).add_(guess.view(2, 3, -1), alpha=GUESS_WEIGHT)
    return (total / (weights.sum(2) + GUESS_WEIGHT)).view_as(guess)
