"""What a merger takes and gives."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor


class PatchBatch(NamedTuple):
    """What a merger gets: (N, 1, h, w) maps with near large, and RGB (N, 3, h, w) in 0..1.

    crossover: the level's. image_side: the whole image's short side, in the patches' pixels.
    """

    base: Tensor
    detail: Tensor
    colour: Tensor
    crossover: float
    image_side: int


# Gives the base with the detail's edges, in the base's units.
Merger = Callable[[PatchBatch], Tensor]
