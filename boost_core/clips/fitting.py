"""The scale and shift between two frames, from the parts of them that agree."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import TINY, mean

# Reweighted least squares, in which errors beyond this share of the range count for little.
REWEIGHTINGS = 4
OUTLIER_ERROR = 0.03
# Parts with less spread than this share of the range say nothing about scale, which is then taken as 1.
LEAST_SPREAD = 0.002


class Line(NamedTuple):
    """Takes `source` to `target`, and multiplies distances from it by `scale`. Each is (N, C, 1, 1)."""

    source: Tensor
    target: Tensor
    scale: Tensor

    def applied(self, values: Tensor) -> Tensor:
        return torch.addcmul(self.target - self.source * self.scale, values, self.scale)


def fit_line(values: Tensor, target: Tensor, weights: Tensor, span: Tensor | float) -> Line:
    """Matches means and spreads, since regression would shrink the range a little at every frame.

    span: the target's range.
    """
    pair = torch.stack([values, target])
    given = weights + 1e-6

    def matched(weights: Tensor) -> Line:
        weights = weights / mean(weights)
        centres = (pair * weights).mean((3, 4), keepdim=True)
        variances = ((pair - centres).square() * weights).mean((3, 4), keepdim=True) + (LEAST_SPREAD * span + TINY) ** 2
        return Line(centres[0], centres[1], (variances[1] / variances[0]).sqrt())

    line = matched(given)
    for _ in range(REWEIGHTINGS):
        errors = (target - line.applied(values)) / (OUTLIER_ERROR * span + TINY)
        line = matched(given / (1 + errors.square()).square())
    return line
