"""Which of a picture's channels is meant as a mask."""

import numpy as np

from .photo import split_alpha, with_type

# Less transparency than this, on average, is a stray pixel or a rounded corner.
LEAST_TRANSPARENCY = 0.01
# A mask in black and white has this share of its visible pixels within this of one or the other, and this much of each.
PURE_SHARE, PURE_MARGIN, LEAST_OF_EACH = 0.95, 0.1, 0.002


def mask_of(pixels: np.ndarray) -> np.ndarray:
    """(H, W): a cutout's alpha, or else the first channel, as it would look on black."""
    colour, alpha = split_alpha(pixels)
    if not alpha.size or not np.ptp(alpha):
        return colour[..., 0]
    opacity = with_type(alpha[..., 0], np.float32)
    if opacity.mean() < 1 - LEAST_TRANSPARENCY and not _is_black_and_white(colour[opacity > opacity.max() / 2]):
        return alpha[..., 0]
    return with_type(with_type(colour[..., 0], np.float32) * opacity, pixels.dtype)


def _is_black_and_white(colours: np.ndarray) -> bool:
    shades = with_type(colours, np.float32)
    black = (shades.max(1) < PURE_MARGIN).mean()
    white = (shades.min(1) > 1 - PURE_MARGIN).mean()
    return bool(black + white > PURE_SHARE and min(black, white) > LEAST_OF_EACH)
