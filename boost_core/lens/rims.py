"""The pixels just outside a silhouette, whose colour is partly the subject's.

Left as they are, they would bleed the subject into the blurred background and leave its outline jagged.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import dilate, in_strips

# A silhouette is a jump of this many pixels of blur radius between neighbours.
JUMP = 2
# A pixel that was more than half the subject's would have had the subject's depth.
MAX_SHARE = 0.5
# Sides whose colours differ by less than this, squared, cannot be told apart.
COLOUR_NOISE = 0.002
# Rim pixels handled at a time, which bounds the memory on any depth map.
CHUNK = 1 << 17


class Rim(NamedTuple):
    """For n pixels: their indices, their 8 neighbours', which of those are the subject's, and its share."""

    pixels: tuple[Tensor, ...]
    neighbours: tuple[Tensor, ...]
    weights: Tensor
    share: Tensor


def separate(colour: Tensor, radius: Tensor) -> list[Rim]:
    """Takes the subject's share out of each rim pixel of (H, W, C) `colour`, in place."""
    on_rim = in_strips(lambda strip: dilate(strip, 1) - strip, radius[None, None], axis=2, margin=1)[0, 0] > JUMP
    rims = []
    for points in on_rim.nonzero().split(CHUNK):
        pixels, close, wide = (
            tuple(points.T),
            _around(points, (1,), radius.shape),
            _around(points, (1, 2), radius.shape),
        )
        weights = radius[close] - radius[pixels][:, None] > JUMP
        clean = ((radius[wide] - radius[pixels][:, None]).abs() <= JUMP) & ~on_rim[wide]
        subject, background = _average(colour[close], weights), _average(colour[wide], clean)
        contrast = subject - background
        share = ((colour[pixels] - background) * contrast).sum(1) / (contrast.square().sum(1) + COLOUR_NOISE)
        share = (share.clamp(0, MAX_SHARE) * clean.any(1))[:, None]
        colour[pixels] -= torch.minimum(share * contrast, colour[pixels].clamp(min=0))
        rims.append(Rim(pixels, close, weights, share))
    return rims


def restore(blurred: Tensor, rims: list[Rim]) -> None:
    """Gives each rim pixel its share of the subject back, as the lens left the subject."""
    for rim in rims:
        blurred[rim.pixels] = blurred[rim.pixels].lerp(_average(blurred[rim.neighbours], rim.weights), rim.share)


def _around(points: Tensor, distances: tuple[int, ...], shape: tuple[int, ...]) -> tuple[Tensor, ...]:
    """The rows and the columns of each point's eight neighbours at each distance."""
    steps = [(y * far, x * far) for far in distances for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]
    places = points[:, None] + points.new_tensor(steps)
    return tuple(places[..., axis].clamp(0, side - 1) for axis, side in enumerate(shape))


def _average(colours: Tensor, weights: Tensor) -> Tensor:
    return (colours * weights[..., None]).sum(1) / weights.sum(1, keepdim=True).clamp(min=1)
