"""Closed-form matting (Levin, Lischinski and Weiss, 2008).

In any small window, alpha is close to a linear function of colour. Only those functions are solved for, on a coarse
grid, so the cost is small and the answer applies at any resolution.
"""

import torch
from torch import Tensor

from ..ops import cell_means, inverse_3x3, window_means

# A window is two cells a side, each of this many pixels.
MATTING_CELL = 4
# Colour differences below this, squared, say nothing about alpha.
NOISE = 2e-6
# These shares of their variance and of their mean square are added, or float32 could not invert a grey window's.
ROUNDING = (1e-4, 1e-6)
# Each round carries alpha one cell further. It overshoots by this much, to get there in fewer (Chebyshev's method).
ROUNDS, OVERSHOOT = 12, 1.6


def cell_moments(light: Tensor, alpha: Tensor) -> Tensor:
    """(5, 4, h, w): each cell's mean of (red, green, blue, 1, alpha) times (red, green, blue, 1)."""
    terms = torch.cat([light, torch.ones_like(alpha), alpha], 1)
    return cell_means(terms[:, :4] * terms.transpose(0, 1), MATTING_CELL)


def inverse_covariance(products: Tensor, mean: Tensor, noise: float) -> Tensor:
    """(3, 3, h, w), from the colours' mean products and their mean, (1, 3, h, w)."""
    covariance = products.addcmul(mean, mean.transpose(0, 1), value=-1)
    variances = covariance.diagonal()
    variances += (variances * ROUNDING[0]).add_(products.diagonal(), alpha=ROUNDING[1]).sum(2, keepdim=True).add_(noise)
    return inverse_3x3(covariance[None])[0]


def matting_planes(moments: Tensor, freedom: Tensor) -> Tensor:
    """(1, 4, h, w): for each cell, the plane over (red, green, blue, 1) that gives alpha.

    moments: with a first guess at alpha. freedom: from 0 to 1, how far that guess may change.
    """
    products, guess = moments.split([4, 1])
    windows = _windows(products)
    mean = windows[3:, :3]
    inverse = inverse_covariance(windows[:3, :3], mean, NOISE)

    def fitted(sums: Tensor) -> Tensor:
        """From each cell's mean of alpha times the terms, the mean of its windows' least-squares planes."""
        by_colour, level = _windows(sums).split([3, 1], 1)
        slope = (inverse * by_colour.addcmul(mean, level, value=-1)).sum(1)[None]
        return window_means(torch.cat([slope, level - (slope * mean).sum(1, keepdim=True)], 1), 2)

    earlier = planes = fitted(guess)
    products, guess = products * freedom, guess * (1 - freedom)
    for _ in range(ROUNDS):
        earlier, planes = planes, earlier.lerp(fitted((products * planes).sum(1).add_(guess[0])[None]), OVERSHOOT)
    return planes


def _windows(cells: Tensor) -> Tensor:
    return window_means(cells, 2, 1)
