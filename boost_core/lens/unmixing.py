"""Separating a soft outline's pixels into the colours of its two sides (blur fusion: Forte and Pitie, 2021)."""

import torch
from torch import Tensor

from ..ops import filled, masked_blur, smoothstep

# Estimated alpha is 0 or 1 beyond these.
CLEAN_ALPHAS = (0.015, 0.98)
# A side's colour is first spread from the pixels that are within this of being all its own...
PURE = 0.1
# ...and then refined at these sigmas, in cells, from pixels weighted by this power of its share.
COLOUR_SIGMAS, PURITY = (2, 1, 0.6), 3
# A guessed colour is as unsure as it is bright, but never surer than one of this brightness.
GUESS_FLOOR = 0.3
# How far estimated alpha may be off; and a guessed colour, as a share of itself and in the dark.
ALPHA_ERROR, COLOUR_ERROR, DARK_ERROR = 0.3, 0.14, 0.01


def side_colours(light: Tensor, alpha: Tensor) -> Tensor:
    """(1, 6, h, w): a smooth guess at the far side's linear RGB, and at the near side's."""
    pure = [smoothstep(share, 1 - PURE, 1).square() for share in (1 - alpha, alpha)]
    guesses = [filled(light, each) if each.any() else light for each in pure]
    weights = [share**PURITY + 1e-4 for share in (1 - alpha, alpha)]
    for sigma in COLOUR_SIGMAS:
        guesses = [masked_blur(*pair, sigma) for pair in zip(_corrected(light, alpha, *guesses), weights, strict=True)]
    return torch.cat(guesses, 1)


def unmixed(linear: Tensor, alpha: Tensor, colours: Tensor, unsure: Tensor) -> tuple[Tensor, Tensor]:
    """For (n, C) pixels: the far side's part of their light, and the near side's share, (n, 1).

    unsure: from 0 to 1, how far the colours may correct `alpha`.
    """
    far, near = colours.chunk(2, 1)
    contrast, missed = near - far, linear - far.lerp(near, alpha)
    doubt = COLOUR_ERROR**2 * _squared((1 - alpha) * far, alpha * near) + DARK_ERROR**2
    change = (contrast * missed).sum(1, keepdim=True) / (_squared(contrast) + doubt / ALPHA_ERROR**2)
    alpha = torch.where(unsure > 0, cleaned(alpha + unsure * change), alpha)
    far, _ = _corrected(linear, alpha, far, near)
    return ((1 - alpha) * far).clamp(min=0).minimum(linear.clamp(min=0)), alpha


def cleaned(alpha: Tensor) -> Tensor:
    least, most = CLEAN_ALPHAS
    return ((alpha - least) / (most - least)).clamp(0, 1)


def _corrected(light: Tensor, alpha: Tensor, far: Tensor, near: Tensor) -> tuple[Tensor, Tensor]:
    """The likeliest change to both colours with which they mix to `light`. The brighter guess is the less sure."""
    far_doubt, near_doubt = (_squared(each) + GUESS_FLOOR**2 for each in (far, near))
    missed = (light - far.lerp(near, alpha)) / (near_doubt * alpha.square() + far_doubt * (1 - alpha).square())
    return far + far_doubt * (1 - alpha) * missed, near + near_doubt * alpha * missed


def _squared(*colours: Tensor) -> Tensor:
    return torch.cat(colours, 1).square().sum(1, keepdim=True)
