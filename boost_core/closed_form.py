"""The merge without a network: match the detail to the base locally, then keep it only where it loses no edge."""

from typing import NamedTuple

import torch
from torch import Tensor

from .filters import blur, dilate, mean, resize, slope, smoothstep, spread
from .geometry import Size
from .merge import Crops, Merged

# Local statistics are smooth, so they are taken on a grid with this many cells along a crop's short side.
CELLS = 48
# Added to both local variances, as a share of the crop's, so that the gain stays near 1 where both are flat.
VARIANCE_FLOOR = 0.03
# A detail counts in full from this correlation with the base, and not at all below zero.
FULL_CORRELATION = 0.3
# A base edge is lost if nothing this near, as a share of the image's side, is steeper than it over MARGIN.
EDGE_SEARCH = 0.009
MARGIN = 1.5
# How far a lost edge spreads distrust, as a share of the side, and how strongly. A tighter reach bends
# the surfaces around it.
DISTRUST_REACH = 0.16
DISTRUST = 28
# Edge energy below this, over the side, is too faint for its loss to matter.
FAINT = 0.02
# Shapes up to this many pixels are fine detail, which is judged by the slopes within half of that.
FINE = 8
# Fine detail is taken even from a distrusted patch, where the patch has this share of the two maps' edge energy.
SHARPER = (0.4, 0.55)


class Match(NamedTuple):
    """Three maps, standardised by the base's mean and spread; and from 0 to 1, how far the detail is trusted."""

    base: Tensor
    detail: Tensor
    merged: Tensor
    trust: Tensor


def merge_closed_form(crops: Crops) -> Merged:
    matched = match(crops)
    return Merged(mean(crops.base) + spread(crops.base) * matched.merged, matched.trust)


def match(crops: Crops) -> Match:
    base, detail = ((values - mean(values)) / spread(values) for values in (crops.base, crops.detail))
    size = Size.of(base.shape)
    grid = size.scaled(min(1, CELLS / min(size)))
    sigma = crops.reach * min(grid)
    moments = blur(resize(torch.cat([base, detail, base.square(), detail.square()], 1), grid), sigma)
    means, squares = moments.split(2, 1)
    variances = (squares - means.square()).clamp(min=0) + VARIANCE_FLOOR
    # Matching the spread, where regression would shrink exactly the detail that is new.
    gain = (variances[:, :1] / variances[:, 1:]).sqrt()
    gain, offset = resize(blur(torch.cat([gain, means[:, :1] - gain * means[:, 1:]], 1), sigma), size).split(1, 1)
    matched = gain * detail + offset
    agreement = smoothstep(mean(base * detail), 0, FULL_CORRELATION)
    slopes = slope(blur(torch.cat([base, matched], 1), 1))
    trust = agreement * _edges_kept(slopes, grid, crops.image_side)
    energies = blur(slopes.square(), FINE / 2) + 1e-7
    sharper = smoothstep(energies[:, 1:] / energies.sum(1, keepdim=True), *SHARPER)
    change = matched - base
    fine = (agreement - trust) * sharper * (change - blur(change, FINE))
    return Match(base, matched, base + trust * change + fine, trust)


def _edges_kept(slopes: Tensor, grid: Size, image_side: int) -> Tensor:
    """A patch may add edges, never erase them: a network that sees only blur or glare melts what it cannot place."""
    size, (before, after) = Size.of(slopes.shape), slopes.split(1, 1)
    lost = (before - MARGIN * dilate(after, max(1, round(EDGE_SEARCH * image_side)))).clamp(min=0)
    energies = torch.cat([lost.square(), before.square() + after.square()], 1)
    lost, present = blur(resize(energies, grid), DISTRUST_REACH * min(grid)).split(1, 1)
    return resize(torch.exp(-DISTRUST * lost / (present + FAINT / min(size))), size)
