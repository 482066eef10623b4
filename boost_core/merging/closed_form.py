"""The merge without a network: match the detail to the base locally, then keep it only where it loses no edge."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import TINY, Size, blur, dilate, mean, resize, slope, smoothstep
from .merger import PatchBatch

# Local statistics are smooth, so they are taken on a grid with this many cells along a crop's short side.
CELLS = 48
# Added to both local variances, as a share of the crop's, so that the gain stays near 1 where both are flat.
VARIANCE_FLOOR = 0.03
# A detail counts in full from this correlation with the base, and not at all below zero.
FULL_CORRELATION = 0.3
# A base edge is lost if nothing this near, as a share of the image's side, is steeper than it over MARGIN.
EDGE_SEARCH = 0.009
MARGIN = 1.5
# How far a lost edge spreads distrust, as a share of the side, and how strongly. A tighter spread bends
# the surfaces around it.
DISTRUST_SIGMA = 0.16
DISTRUST = 20
TRUST_SIGMA = 0.08
# Edge energy below this, over the side, is too faint for its loss to matter.
FAINT = 0.02


class Match(NamedTuple):
    """Three maps, standardised by the base's `level` and `scale`."""

    base: Tensor
    detail: Tensor
    merged: Tensor
    level: Tensor
    scale: Tensor


def merge_closed_form(patches: PatchBatch) -> Tensor:
    matched = match(patches)
    return matched.level.addcmul(matched.scale, matched.merged)


def match(patches: PatchBatch) -> Match:
    both = torch.cat([patches.base, patches.detail], 1)
    levels = mean(both)
    both = both - levels
    scales = (mean(both.square()) + TINY**2).sqrt()
    both = both / scales
    base, detail = both.split(1, 1)
    size = Size.of(base.shape)
    grid = size.scaled(min(1, CELLS / min(size)))
    matched = _match_moments(both, grid, patches.crossover * min(grid))
    agreement = smoothstep(mean(base * detail), 0, FULL_CORRELATION)
    slopes = slope(blur(torch.cat([base, matched], 1), 1))
    trust = agreement * _edges_kept(slopes, grid, patches.image_side)
    return Match(base, matched, base.lerp(matched, trust), levels[:, :1], scales[:, :1])


def _match_moments(both: Tensor, grid: Size, sigma: float) -> Tensor:
    """The detail with the base's local mean and spread. Regression would shrink exactly the detail that is new."""
    # Squared after shrinking, so that a sharp step and a soft one of the same height have the same spread.
    small = resize(both, grid)
    moments = blur(torch.cat([small, small.square()], 1), sigma)
    means, squares = moments.split(2, 1)
    base_mean, detail_mean = means.split(1, 1)
    base_variance, detail_variance = ((squares - means.square()).clamp(min=0) + VARIANCE_FLOOR).split(1, 1)
    gain = (base_variance / detail_variance).sqrt()
    line = blur(torch.cat([gain, base_mean - gain * detail_mean], 1), sigma)
    gain, offset = resize(line, Size.of(both.shape)).split(1, 1)
    return offset.addcmul(gain, both[:, 1:])


def _edges_kept(slopes: Tensor, grid: Size, image_side: int) -> Tensor:
    """A patch may add edges, never erase them: a network that sees only blur or glare melts what it cannot place."""
    size = Size.of(slopes.shape)
    before, after = slopes.split(1, 1)
    lost = before.sub(dilate(after, max(1, round(EDGE_SEARCH * image_side))), alpha=MARGIN).clamp(min=0)
    energies = torch.cat([lost.square(), before.square().addcmul(after, after)], 1)
    lost, present = blur(resize(energies, grid), DISTRUST_SIGMA * min(grid)).split(1, 1)
    trust = torch.exp(-DISTRUST * lost / (present + FAINT / min(size)))
    # It is a ratio, so it jumps where a lost edge's spread ends. That would be a straight crease in the map.
    return resize(blur(trust, TRUST_SIGMA * min(grid)), size)
