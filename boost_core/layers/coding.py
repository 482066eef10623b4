"""How a picture's values stand for light: by sRGB's curve, by another, or as they are."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from ..ops import look_up
from ..srgb import decode, encode

# A curve is inverted at this many points, evenly spaced in the fourth root of light, which holds sixteen bits.
CURVE_POINTS = 1 << 14

# The light of evenly spaced values from 0 to 1. White is 1, which HDR passes.
Curve = tuple[float, ...]


@dataclass(frozen=True)
class Coding:
    """curve: if it is not sRGB's."""

    is_linear: bool
    curve: Curve | None

    @property
    def clips_at_white(self) -> bool:
        return not self.is_linear and (self.curve is None or self.curve[-1] <= 1)

    def to_light(self, values: Tensor) -> Tensor:
        if self.is_linear:
            return values
        return decode(values) if self.curve is None else look_up(_tables(self.curve, values.device)[0], values)

    def from_light(self, light: Tensor) -> Tensor:
        if self.is_linear:
            return light
        if self.curve is None:
            return encode(light)
        return look_up(_tables(self.curve, light.device)[1], (light / self.curve[-1]).clamp_(min=0).pow_(1 / 4))

    def to_srgb(self, values: Tensor) -> Tensor:
        return values if self == SRGB else encode(self.to_light(values))

    def from_srgb(self, srgb: Tensor) -> Tensor:
        return srgb if self == SRGB else self.from_light(decode(srgb))


SRGB = Coding(False, None)


@lru_cache(maxsize=4)
def _tables(curve: Curve, device: torch.device) -> tuple[Tensor, Tensor]:
    inverse = np.interp(curve[-1] * np.linspace(0, 1, CURVE_POINTS) ** 4, curve, np.linspace(0, 1, len(curve)))
    return torch.tensor(curve).float().to(device), torch.from_numpy(inverse).float().to(device)
