"""The pixels just outside a silhouette, whose colour is partly the subject's.

Left as they are, they would bleed the subject into the blurred background and leave its outline jagged.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from ..filters import dilate

# A silhouette is a jump of this many pixels of blur radius between neighbours.
JUMP = 2
# A pixel that was more than half the subject's would have had the subject's depth.
MAX_SHARE = 0.5
# Sides whose colours differ by less than this, squared, cannot be told apart.
COLOUR_NOISE = 0.002
# Rim pixels handled at a time, which bounds the memory on any depth map.
CHUNK = 1 << 17


class Rim(NamedTuple):
    """For n pixels: their flat indices, their 8 neighbours', which of those are the subject's, and its share."""

    pixels: Tensor
    neighbours: Tensor
    weights: Tensor
    share: Tensor


def separate(colour: Tensor, radius: Tensor) -> list[Rim]:
    """Takes the subject's share out of each rim pixel of contiguous (H, W, C) `colour`, in place."""
    on_rim = (dilate(radius[None, None], 1)[0, 0] - radius > JUMP).flatten()
    flat, radii = colour.view(-1, colour.shape[2]), radius.flatten()
    rims = []
    for index in on_rim.nonzero()[:, 0].split(CHUNK):
        close, wide = _ring(index, 1, radius.shape), _ring(index, 2, radius.shape)
        weights = radii[close] - radii[index, None] > JUMP
        wide = torch.cat([close, wide], 1)
        clean = ((radii[wide] - radii[index, None]).abs() <= JUMP) & ~on_rim[wide]
        subject, background = _average(flat, close, weights), _average(flat, wide, clean)
        contrast = subject - background
        share = ((flat[index] - background) * contrast).sum(1) / (contrast.square().sum(1) + COLOUR_NOISE)
        share = (share.clamp(0, MAX_SHARE) * clean.any(1))[:, None]
        flat[index] -= torch.minimum(share * contrast, flat[index].clamp(min=0))
        rims.append(Rim(index, close, weights, share))
    return rims


def restore(blurred: Tensor, rims: list[Rim]) -> None:
    """Gives each rim pixel its share of the subject back, as the lens left the subject."""
    flat = blurred.view(-1, blurred.shape[2])
    for rim in rims:
        flat[rim.pixels] = flat[rim.pixels].lerp(_average(flat, rim.neighbours, rim.weights), rim.share)


def _ring(index: Tensor, distance: int, shape: tuple[int, ...]) -> Tensor:
    steps = [(y * distance, x * distance) for y in (-1, 0, 1) for x in (-1, 0, 1) if y or x]
    down, across = index.new_tensor(steps).T
    rows = (index[:, None] // shape[1] + down).clamp(0, shape[0] - 1)
    return rows * shape[1] + (index[:, None] % shape[1] + across).clamp(0, shape[1] - 1)


def _average(flat: Tensor, index: Tensor, weights: Tensor) -> Tensor:
    return (flat[index] * weights[..., None]).sum(1) / weights.sum(1, keepdim=True).clamp(min=1)
