"""sRGB's curve, for arrays and tensors alike. No torch, so that a photo can be read without it."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

# The curve is straight, with this slope, up to this value.
SLOPE = 12.92
KNEE = 0.04045


def decode[Values: (np.ndarray, Tensor)](srgb: Values) -> Values:
    """The straight part up to the knee, plus the curved part beyond it. In place, since the lens spends much here."""
    light = srgb.clip(min=KNEE)
    light += 0.055
    light = _power(light, 2.4)
    light -= (KNEE + 0.055) ** 2.4
    light /= 1.055**2.4
    light += srgb.clip(max=KNEE) / SLOPE
    return light


def encode[Values: (np.ndarray, Tensor)](light: Values) -> Values:
    knee = KNEE / SLOPE
    srgb = _power(light.clip(min=knee), 1 / 2.4)
    srgb -= knee ** (1 / 2.4)
    srgb *= 1.055
    srgb += light.clip(max=knee) * SLOPE
    return srgb


def _power[Values: (np.ndarray, Tensor)](values: Values, exponent: float) -> Values:
    """Of positive values, in place. On a CPU, torch is several times faster through a logarithm."""
    if not isinstance(values, np.ndarray) and values.is_cpu:
        return values.log_().mul_(exponent).exp_()
    values **= exponent
    return values
