"""How a picture's values stand for light: by sRGB's curve, by its profile's own, or as they are."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from ..ops import look_up

# A profile's curve is resampled at this many points, which holds sixteen bits.
CURVE_POINTS = 1 << 14


def decode(srgb: Tensor) -> Tensor:
    """The straight part up to the knee, plus the curved part beyond it."""
    knee = 0.04045
    curved = power(srgb.clamp(min=knee).add_(0.055).div_(1.055), 2.4).sub_(((knee + 0.055) / 1.055) ** 2.4)
    return curved.add_(srgb.clamp(max=knee), alpha=1 / 12.92)


def encode(light: Tensor) -> Tensor:
    knee = 0.04045 / 12.92
    curved = power(light.clamp(min=knee), 1 / 2.4).sub_(knee ** (1 / 2.4)).mul_(1.055)
    return curved.add_(light.clamp(max=knee), alpha=12.92)


def power(values: Tensor, exponent: float) -> Tensor:
    """Of positive values, in place. On a CPU this is several times faster than `pow`."""
    return values.log_().mul_(exponent).exp_() if values.is_cpu else values.pow_(exponent)


@dataclass(frozen=True)
class Coding:
    """curve: the light of evenly spaced values from 0 to 1, if it is not sRGB's."""

    is_linear: bool
    curve: tuple[float, ...] | None

    def to_srgb(self, values: Tensor) -> Tensor:
        if self.is_linear:
            return encode(values)
        return values if self.curve is None else look_up(_tables(self.curve, values.device)[0], values)

    def from_srgb(self, srgb: Tensor) -> Tensor:
        if self.is_linear:
            return decode(srgb)
        return srgb if self.curve is None else look_up(_tables(self.curve, srgb.device)[1], srgb)

    def to_light(self, values: Tensor) -> Tensor:
        return values if self.is_linear else decode(self.to_srgb(values))

    def from_light(self, light: Tensor) -> Tensor:
        return light if self.is_linear else self.from_srgb(encode(light))


@lru_cache(maxsize=4)
def _tables(curve: tuple[float, ...], device: torch.device) -> Tensor:
    """From a curve's values to sRGB's, and back."""
    even = np.linspace(0, 1, CURVE_POINTS)
    srgb = encode(torch.from_numpy(np.interp(even, np.linspace(0, 1, len(curve)), curve).astype(np.float32))).numpy()
    return torch.from_numpy(np.stack([srgb, np.interp(even, srgb, even)]).astype(np.float32)).to(device)
