"""Keeping each surface at the distance that the whole view gave it.

Merging keeps local means. So where it trims a fat outline, the subject comes nearer to make up for that.
"""

import torch
from torch import Tensor

from ..ops import Size, blur, resize, span_of

# Surfaces are judged at this long side, over this share of it, in this many overlapping layers of depth.
SIDE = 192
SIGMA = 0.025
LAYERS = 8
# A distance that changed by much more than this share is of another surface now, and says nothing about the old one.
MOVED = 0.15
# A layer with less than this share of a neighbourhood is corrected less.
LEAST_SHARE = 0.005


def at_own_distances(values: Tensor, origin: Tensor) -> Tensor:
    """Both are (1, 1, h, w) of 1 / distance, at any size. It is a bilateral filter of the ratio between them."""
    size = Size.of(values.shape)
    grid = size.within(SIDE)
    small = resize(values, grid).log()
    change = resize(origin, grid).log() - small
    least = small.min()
    per_layer = (LAYERS - 1) / span_of(small)

    def share_of(layer: Tensor | int, logarithms: Tensor) -> Tensor:
        return ((logarithms - least) * per_layer).clamp_(0, LAYERS - 1).sub(layer).abs_().neg_().add_(1).clamp_(min=0)

    weights = share_of(torch.arange(LAYERS, device=values.device)[:, None, None], small) / (1 + (change / MOVED) ** 4)
    sums, totals = blur(torch.cat([weights * change, weights]), SIGMA * max(grid)).split(1)
    logarithms = values.log()
    correction = torch.zeros_like(values)
    for layer, ratio in enumerate((sums / (totals + LEAST_SHARE)).split(1, 1)):
        correction.addcmul_(resize(ratio, size), share_of(layer, logarithms))
    return correction.exp_().mul_(values)
