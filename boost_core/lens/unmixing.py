"""Separating a soft outline's pixels into the colours of its two sides (blur fusion: Forte and Pitie, 2021)."""

import torch
from torch import Tensor

from ..ops import filled, masked_blur, ramp, smoothstep

# Estimated alpha is 0 or 1 beyond these.
CLEAN_ALPHAS = (0.015, 0.98)
# A side's colour is first spread from the pixels that are within this of being all its own...
PURE = 0.1
# ...and then refined at these sigmas, in cells, from pixels weighted by this power of its share.
COLOUR_SIGMAS, PURITY = (2, 1, 0.6), 3
# A guessed colour is as unsure as it is bright, but never surer than one of this brightness.
GUESS_FLOOR = 0.3
# How far estimated alpha may be off; and a guessed colour, as a share of itself and in the dark.
ALPHA_ERROR, COLOUR_ERROR, DARK_ERROR = 0.43, 0.14, 0.03


def side_colours(light: Tensor, alpha: Tensor) -> Tensor:
    """(1, 6, h, w): a smooth guess at the far side's linear RGB, and at the near side's."""
    shares = torch.cat([1 - alpha, alpha])
    # A side with no pure pixel is guessed from all of them.
    pure = smoothstep(shares, 1 - PURE, 1).square_()
    guesses, weights = filled(light, pure + (pure.amax((2, 3), keepdim=True) == 0)), shares**PURITY + 1e-4
    for sigma in COLOUR_SIGMAS:
        guesses = masked_blur(_corrected(light, shares, guesses), weights, sigma)
    return guesses.flatten(0, 1)[None]


def unmixed(linear: Tensor, alpha: Tensor, colours: Tensor, unsure: Tensor) -> tuple[Tensor, Tensor]:
    """For (1, C, n) pixels: the far side's part of their light, and the near side's share.

    colours: (2, C, n), far and near. unsure: from 0 to 1, how far they may correct `alpha`.
    """
    far, near = colours.split(1)
    contrast, missed = near - far, linear - far.lerp(near, alpha)
    doubt = _squared(torch.cat([1 - alpha, alpha]) * colours).sum(0).mul_(COLOUR_ERROR**2).add_(DARK_ERROR**2)
    change = (contrast * missed).sum(1, keepdim=True) / _squared(contrast).add_(doubt, alpha=ALPHA_ERROR**-2)
    alpha = torch.where(unsure > 0, cleaned(alpha.addcmul(unsure, change)), alpha)
    shares = torch.cat([1 - alpha, alpha])
    return (shares[:1] * _corrected(linear, shares, colours)[:1]).minimum(linear).clamp_(min=0), alpha


def cleaned(alpha: Tensor) -> Tensor:
    return ramp(alpha, *CLEAN_ALPHAS)


def _corrected(light: Tensor, shares: Tensor, colours: Tensor) -> Tensor:
    """The likeliest change to both colours with which they mix to `light`. The brighter guess is the less sure."""
    give = _squared(colours).add_(GUESS_FLOOR**2).mul_(shares)
    missed = (light - (shares * colours).sum(0)) / (give * shares).sum(0)
    return colours.addcmul(give, missed)


def _squared(colours: Tensor) -> Tensor:
    return colours.square().sum(1, keepdim=True)
