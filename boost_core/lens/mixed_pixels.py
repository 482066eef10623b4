"""The pixels of a tile that hold two surfaces: those of soft edges, and those on either side of a hard outline."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import Box, Size, dilate, erode, points_of, sample
from .light import encode
from .soft_edges import SoftEdges, shows, two_sides

# The network's rule is not worth applying below this weight.
LEAST_WEIGHT = 0.03
# A hard outline is a jump of this many pixels of blur radius between neighbours, where the network changes alpha by
# less than this.
RIM_JUMP, HARD_CHANGE = 2, 0.6
# Beside a hard outline, the smooth guess at a side's colour counts as this many pixels.
GUESS_WEIGHT = 0.01


class Mixed(NamedTuple):
    """The n pixels of a tile that hold two surfaces. All but `places`, their indices, are (n, C).

    unsure: from 0 to 1, how far the colours may correct alpha.
    """

    places: tuple[Tensor, ...]
    far: Tensor
    near: Tensor
    alpha: Tensor
    unsure: Tensor
    colours: Tensor


def mixed_pixels(
    edges: SoftEdges, box: Box, image: Size, depth: Tensor, linear: Tensor, radius_of: Callable[[Tensor], Tensor]
) -> Mixed | None:
    """`depth` (h, w) and `linear` (h, w, 3) are the tile's. `radius_of` gives a depth's blur radius."""
    rows, columns = (
        ((torch.arange(start, start + count, device=depth.device) + 0.5) * cells / side).long()
        for start, count, cells, side in zip(box[:2], box.size, edges.rule.shape[2:], image, strict=True)
    )
    least, most = (extreme(depth[None, None], 1)[0, 0] for extreme in (erode, dilate))
    behind, before = radius_of(least), radius_of(most)
    rim = (before - behind > RIM_JUMP) & (shows(behind.abs().minimum(before.abs()), image) > 0) & (edges.matte is None)
    index, points = points_of((edges.rule[0, 2] > LEAST_WEIGHT)[rows][:, columns] | rim, box, image)
    if not len(points):
        return None
    own, least, most, on_rim = (each[index][:, None] for each in (depth, least, most, rim))
    rule, colours, srgb = sample(edges.rule, points), sample(edges.colours, points), encode(linear[index].clamp(0, 1))
    if edges.matte is not None:
        matte = edges.matte[0, 0, box.rows, box.columns].to(depth.device)[index][:, None]
        return Mixed(index, *two_sides(rule, own, srgb, matte), torch.zeros_like(matte), colours)

    far, near, alpha = two_sides(rule, own, srgb, None)
    is_near = 2 * own > least + most
    hard = on_rim & ((alpha - is_near.float()).abs() < HARD_CHANGE)
    # A pixel's own depth there may be what is left of a ramp, and one blurred pixel among sharp ones is a hole.
    far, near = torch.where(hard, least, far), torch.where(hard, most, near)
    (chosen,) = on_rim[:, 0].nonzero().unbind(1)
    middle = (least + most)[chosen] / 2
    colours[chosen] = _beside(tuple(axis[chosen] for axis in index), middle, depth, linear, rim, colours[chosen])
    return Mixed(index, far, near, alpha, ((4 * alpha * (1 - alpha)) ** 0.25).maximum(on_rim), colours)


def _beside(
    index: tuple[Tensor, ...], middle: Tensor, depth: Tensor, linear: Tensor, rim: Tensor, guess: Tensor
) -> Tensor:
    """Each side's colour from the closest pixels that are clear of the outline, or else the guess."""
    offsets = torch.arange(-2, 3, device=depth.device)
    rows, columns = (
        (axis[:, None] + offsets).clamp(0, side - 1) for axis, side in zip(index, depth.shape, strict=True)
    )
    around = rows[:, :, None], columns[:, None]
    is_near, clear, colours = depth[around].flatten(1) > middle, ~rim[around].flatten(1), linear[around].flatten(1, 2)
    weights = torch.stack([clear & ~is_near, clear & is_near], 1).float()
    total = weights @ colours + GUESS_WEIGHT * guess.unflatten(1, (2, 3))
    return (total / (weights.sum(2, keepdim=True) + GUESS_WEIGHT)).flatten(1)
