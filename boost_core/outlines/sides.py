"""What the outline network says about each step, and what that makes of a pixel."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

# The network answers once for each cell of this many pixels a side, and needs whole blocks of cells.
CELL = 2
BLOCK = 8
# Its answer's channels: the far and the near depth; then linear classifiers for a pixel's side, and for its alpha.
# Each is how surely the cell is on an outline, and weights for (red, green, blue, depth, 1) that give a logit.
SIDE_CLASSIFIER = slice(2, 8)
ALPHA_CLASSIFIER = slice(8, 14)
# The channels of one classifier, with the two depths before it.
CLASSIFIER_CHANNELS = 8
ON_OUTLINE = slice(2, 3)

# From depth (N, 1, H, W) that spans about 0..1 and RGB (N, 3, H, W), to that answer, (N, 14, H / CELL, W / CELL).
# The last argument says whether they are a coarse copy of the photo, in which no strand shows.
OutlineFinder = Callable[[Tensor, Tensor, bool], Tensor]


def classifier_of(answer: Tensor, channels: slice) -> Tensor:
    return torch.cat([answer[:, :2], answer[:, channels]], 1)


class Sides(NamedTuple):
    """For each pixel: the two depths, the logit of the near one's share, and how surely all this applies."""

    far: Tensor
    near: Tensor
    logit: Tensor
    on_outline: Tensor

    @staticmethod
    def of(classifier: Tensor, depth: Tensor, colour: Tensor) -> Sides:
        """`classifier` is what `classifier_of` gives, enlarged to the pixels of `depth` and `colour`."""
        far, near, on_outline, by_colour, by_depth, constant = classifier.split([1, 1, 1, 3, 1, 1], 1)
        logit = (by_colour * colour).sum(1, keepdim=True).add_(constant).addcmul_(by_depth, depth)
        return Sides(far, near, logit, on_outline)

    def mixed(self, depth: Tensor) -> Tensor:
        return depth.lerp(self.far.lerp(self.near, self.logit.sigmoid()), self.on_outline)
