"""From a photo's values to the light that entered the lens, and back.

A camera clips highlights, so blurring its values gives grey where a lens gives bright discs.
"""

from functools import reduce
from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import TINY, Size, blur, dilate, masked_blur, smoothstep, view

# The camera's shoulder: linear value x stands for x (1 + SHOULDER x^8) of light. It is undone after blurring, so an
# even surface keeps its brightness.
SHOULDER = 4.0
NEWTON_STEPS = 4
# A pixel is clipped when its brightest channel rises through these linear values.
CLIPPED = (0.85, 0.97)
# Lamps are looked for at this long side. In its pixels: how far a glow reaches, and how far its surroundings.
LAMP_SIDE = 1024
GLOW_SIGMA, SURROUNDINGS_SIGMA = 3, 14
# A light stops being one as its surroundings' clipped share, or their linear brightness, rises through these.
CLIPPED_SHARES = (0.1, 0.3)
SURROUNDINGS = (0.2, 0.5)
# A lamp has lost this many times the light of its glow, up to this many times white...
GLOW_GAIN, MAX_LAMP = 20.0, 40.0
# ...if its core is burnt out in every channel, unlike a lit wall's...
BURNT = (0.5, 0.8)
# ...and the picture is this dark far around it. By day such spots are sky between leaves, which the shoulder serves.
NIGHT, NIGHT_SIGMA = (0.07, 0.14), 120


def decode(srgb: Tensor) -> Tensor:
    return torch.where(srgb <= 0.04045, srgb / 12.92, _power((srgb + 0.055).div_(1.055), 2.4))


def encode(light: Tensor) -> Tensor:
    return torch.where(light <= 0.0031308, light * 12.92, _power(light, 1 / 2.4).mul_(1.055).sub_(0.055))


class Shoulder(NamedTuple):
    """Works on (..., C) light whose first `colours` channels are premultiplied by the next.

    The channels' mean sets the gain, so hue is kept, and a sunlit colour gains less than white.
    Past white, the gain stays at white's.
    """

    strength: float
    colours: int

    def expand(self, light: Tensor) -> None:
        if self.strength:
            light[..., : self.colours] *= self._gain(self._brightness(light).clamp_(0, 1))

    def compress(self, light: Tensor) -> None:
        """Undoes `expand`, by Newton's method."""
        if not self.strength:
            return
        target = self._brightness(light).clamp_(0, 1 + self.strength)
        value = target.minimum(_power(target / (1 + self.strength), 1 / 9))
        for _ in range(NEWTON_STEPS):
            gain = self._gain(value)
            value -= (value * gain).sub_(target).div_(gain.mul_(9).sub_(8))
        light[..., : self.colours] /= self._gain(value)

    def _brightness(self, light: Tensor) -> Tensor:
        *colours, cover = light[..., : self.colours + 1].split(1, -1)
        return reduce(torch.add, colours) / (self.colours * cover).clamp_(min=TINY)

    def _gain(self, value: Tensor) -> Tensor:
        return value.square().square_().square_().mul_(self.strength).add_(1)


def clipped(linear: Tensor, axis: int) -> Tensor:
    return smoothstep(linear.amax(axis, keepdim=True), *CLIPPED)


def find_lights(picture: Tensor, device: torch.device) -> Tensor:
    """(1, 4, h, w), for clipped pixels: the RGB light that a lamp there has lost, and how surely it is a light."""
    linear = decode(view(picture, Size.of(picture.shape).within(LAMP_SIDE), device).contiguous())
    spots = clipped(linear, 1)
    # The first pixel around a spot is its antialiasing, which white paint has too.
    outside, halo = 1 - dilate(spots, 1), dilate(spots, 2 * GLOW_SIGMA)
    around = masked_blur(linear, outside * (1.001 - halo), SURROUNDINGS_SIGMA)
    brightness = around.mean(1, keepdim=True)
    is_light = (1 - smoothstep(blur(spots, SURROUNDINGS_SIGMA), *CLIPPED_SHARES)) * (
        1 - smoothstep(brightness, *SURROUNDINGS)
    )
    glow = blur((linear - around).clamp(min=0) * outside * halo, 2 * GLOW_SIGMA)
    core = blur(smoothstep(linear.amin(1, keepdim=True), *BURNT), 2 * GLOW_SIGMA)
    area = blur(spots, 2 * GLOW_SIGMA) + 1e-4
    lost = GLOW_GAIN * glow / area * smoothstep(core / area, 0.05, 0.4)
    lost = lost * (MAX_LAMP / (lost.amax(1, keepdim=True) + TINY)).clamp(max=1)
    is_night = 1 - smoothstep(blur(linear.mean(1, keepdim=True), NIGHT_SIGMA), *NIGHT)
    return torch.cat([lost * is_light * is_night, is_light], 1)


def _power(values: Tensor, exponent: float) -> Tensor:
    """Several times faster on a CPU than `pow`."""
    return values.clamp(min=TINY).log_().mul_(exponent).exp_()
