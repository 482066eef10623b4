"""Guessing what lies behind the near side of each step."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import TINY, cell_means, dilate, erode, fade, push_pull, ramp, smoothstep
from ..outlines import CELL

# A pixel lies behind something if a depth within this many is nearer by these shares of the range.
REACH = 5
HEIGHTS = (0.03, 0.08)
CLEAR_RADIUS = 3  # A pixel is clear of a step if the farthest depth within this many...
CLEAR = (0.03, 0.12)  # ...or its own far side, is within these shares of the step from it.


class Hidden(NamedTuple):
    """What lies behind each pixel. Where its depth is not the farther, nothing does."""

    light: Tensor
    depth: Tensor


def guess_hidden(light: Tensor, depth: Tensor, far: Tensor) -> Hidden:
    """On cells, from each pixel's light, soft depth and far depth: the closest step's far side, carried on."""
    height = dilate(depth, REACH) - depth
    weight = smoothstep(height, *HEIGHTS) * fade(
        (depth - erode(depth, CLEAR_RADIUS).minimum(far)) / (height + TINY), *CLEAR
    )
    # Without any step, the picture stands behind itself.
    weight += 1 - ramp(weight.max(), 0, 0.1)
    guess = push_pull(cell_means(torch.cat([light * weight, depth * weight, weight], 1), CELL))
    return Hidden(guess[:, :-2], guess[:, -2:-1])
