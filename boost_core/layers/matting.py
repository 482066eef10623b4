"""Closed-form matting (Levin, Lischinski and Weiss, 2008), as a repeated guided filter.

It works on soft depth: the two sides' depths, mixed by alpha. In any small window that is close to a linear function of
colour. Only those functions are solved for, so the answer applies at any size, and has no detail that the photo lacks.
"""

import torch
from torch import Tensor

from ..ops import Size, cell_means, resize, window_means

# A window is three cells a side, each of this many pixels. So all that a pixel is interpolated from have seen it.
CELL = 4
NOISE = 2e-6  # Colour differences below this, squared, carry no information.
ROUNDING = (1e-4, 1e-6)  # Shares of the variance and the mean square, added so that float32 can invert grey windows.
# Each round follows strands about one cell further.
ROUNDS = 8


class GuidedFilter:
    def __init__(self, guide: Tensor) -> None:
        self._terms = torch.cat([guide, torch.ones_like(guide[:, :1])], 1)
        self._mean = _windows(guide)
        products = _windows(guide * guide.transpose(0, 1))
        covariance = products - self._mean * self._mean.transpose(0, 1)
        rounding = ROUNDING[0] * covariance.diagonal() + ROUNDING[1] * products.diagonal()
        covariance.diagonal().add_(rounding.sum(2, keepdim=True) + NOISE)
        self._whitening = _whitening(covariance)

    def planes(self, values: Tensor) -> Tensor:
        """For each cell, its window's least-squares plane over (red, green, blue, 1)."""
        by_colour, level = _windows(self._terms * values).split([3, 1], 1)
        whitened = (self._whitening * by_colour.addcmul(self._mean, level, value=-1)).sum(1, keepdim=True)
        slope = (self._whitening * whitened).sum(0, keepdim=True)
        offset = level - (slope * self._mean).sum(1, keepdim=True)
        return torch.cat([slope, offset], 1)

    def applied(self, planes: Tensor) -> Tensor:
        return (resize(planes, Size.of(self._terms.shape)) * self._terms).sum(1, keepdim=True)

    def matted(self, guess: Tensor, freedom: Tensor, least: Tensor, most: Tensor) -> Tensor:
        """Planes for `guess`, which may change by `freedom`, from 0 to 1, between two bounds."""
        planes = self.planes(guess)
        for _ in range(ROUNDS):
            planes = self.planes(guess.lerp(self.applied(planes).clamp_(least, most), freedom))
        return planes


def local_variance(values: Tensor) -> Tensor:
    """For each cell, over its window."""
    mean, square = _windows(torch.cat([values, values.square()], 1)).split(1, 1)
    return (square - mean.square()).clamp_(min=0)


def _whitening(covariance: Tensor) -> Tensor:
    """Three axes of unit variance and no covariance (Gram-Schmidt). An inverse is too inexact where colours are few."""
    axes: list[Tensor] = []
    for axis in torch.eye(3, device=covariance.device)[..., None, None]:
        for earlier in axes:
            axis = axis - earlier * (covariance * axis * earlier[:, None]).sum((0, 1))
        axes.append(axis * (covariance * axis * axis[:, None]).sum((0, 1)).rsqrt())
    return torch.stack(axes)


def _windows(values: Tensor) -> Tensor:
    return window_means(cell_means(values, CELL), 3, 1)
