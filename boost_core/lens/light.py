"""From a photo's values to the light that entered the lens, and back.

A camera clips highlights, so blurring its values gives grey where a lens gives bright discs.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..ops import TINY, blur, cell_means, dilate, fade, look_up, masked_blur, smoothstep

# The camera's shoulder: linear value x stands for x (1 + SHOULDER x^8) of light. It is undone after blurring, so an
# even surface keeps its brightness.
SHOULDER = 4.0
SHOULDER_POINTS = 4096
# A pixel is clipped when its brightest channel rises through these linear values.
CLIPPED = (0.85, 0.97)
# Lamps are looked for at this long side. In its pixels: how far a glow reaches, and how far its surroundings.
LAMP_SIDE = 1024
GLOW_SIGMA = 3
SURROUNDINGS_SIGMA = 14
# A light stops being one as its surroundings' clipped share, or their linear brightness, rises through these.
CLIPPED_SHARES = (0.1, 0.3)
SURROUNDINGS = (0.2, 0.5)
# A lamp has lost this many times the light of its glow, up to this many times white...
GLOW_GAIN = 20.0
MAX_LAMP = 40.0
# ...if its core is burnt out in every channel, unlike a lit wall's...
BURNT = (0.5, 0.8)
# ...and the picture is this dark far around it. By day such spots are sky between leaves, which the shoulder serves.
NIGHT = (0.07, 0.14)
NIGHT_SIGMA = 120
RIM = (0.5, 0.9)  # A burnt-out core takes the hue of pixels whose brightest channel rises through these.
CORE_WEIGHT = 0.15  # Its own hue counts for this much.


class Shoulder(NamedTuple):
    """Works on (N, C, H, W) light whose first `colours` channels are premultiplied by the next.

    The channels' mean sets the gain, so hue is kept, and a sunlit colour gains less than white.
    Past white, the gain stays at white's.
    """

    strength: float
    colours: int

    def expand(self, light: Tensor) -> None:
        if self.strength:
            light[:, : self.colours] *= _gain(self._brightness(light).clamp_(0, 1), self.strength)

    def compress(self, light: Tensor) -> None:
        """Undoes `expand`."""
        if self.strength:
            share = self._brightness(light).div_(1 + self.strength)
            light[:, : self.colours] *= look_up(_inverse_gains(self.strength, light.device), share)

    def _brightness(self, light: Tensor) -> Tensor:
        cover = light[:, self.colours, None].clamp(min=TINY).mul_(self.colours)
        return light[:, : self.colours].sum(1, keepdim=True).div_(cover)


def _gain(value: Tensor, strength: float) -> Tensor:
    return value.square().square_().square_().mul_(strength).add_(1)


@lru_cache(maxsize=4)
def _inverse_gains(strength: float, device: torch.device) -> Tensor:
    """For evenly spaced light from none to white's."""
    even = torch.linspace(0, 1, SHOULDER_POINTS)
    gains = _gain(even, strength)
    return torch.from_numpy(np.interp(even * (1 + strength), even * gains, 1 / gains).astype(np.float32)).to(device)


class Lights(NamedTuple):
    """For clipped pixels: the hue of their glow, the RGB light that a lamp there has lost, and how surely it is one."""

    hue: Tensor
    lost: Tensor
    is_light: Tensor

    def relight(self, parts: Tensor, cover: Tensor, blurred: Tensor, recovery: float, gain: float) -> None:
        """Changes light that is premultiplied by `cover` in place, as far as it is `blurred`."""
        whole = parts.sum(0, keepdim=True)
        # A light belongs to the side that has most of its pixel, or a lit rim would lend discs to the background.
        share = blurred * smoothstep(cover, 0.3, 0.7) * smoothstep(whole.amax(1, keepdim=True), *CLIPPED)
        burnt = smoothstep(whole.amin(1, keepdim=True), *BURNT)
        parts.lerp_(parts.mean(1, keepdim=True) * self.hue, share * burnt.mul_(min(1, recovery)))
        # The shoulder multiplies this again.
        parts.addcmul_(share, self.lost, value=recovery / (1 + SHOULDER * recovery))
        if gain:
            parts *= 1 + gain * share * self.is_light


def find_lights(linear: Tensor) -> Lights:
    """From a small copy of the picture's RGB light."""
    spots = smoothstep(linear.amax(1, keepdim=True), *CLIPPED)
    # The first pixel around a spot is its antialiasing, which white paint has too.
    outside = 1 - dilate(spots, 1)
    halo = dilate(spots, 2 * GLOW_SIGMA)
    ring = outside * halo
    around = masked_blur(linear, 1.001 * outside - ring, SURROUNDINGS_SIGMA)
    is_light = fade(blur(spots, SURROUNDINGS_SIGMA), *CLIPPED_SHARES) * fade(
        around.mean(1, keepdim=True), *SURROUNDINGS
    )
    burnt = smoothstep(linear.amin(1, keepdim=True), *BURNT)
    # A neon tube burns out to white, and only its rim shows its colour.
    rim = smoothstep(linear.amax(1, keepdim=True), *RIM) * (1 - burnt) + CORE_WEIGHT * burnt
    nearby = blur(torch.cat([(linear - around).clamp_(min=0) * ring, linear * rim, burnt, spots], 1), 2 * GLOW_SIGMA)
    glow, tint, core, area = nearby.add_(TINY).split([3, 3, 1, 1], 1)
    glow = glow / (area + 1e-4)
    core = core / (area + 1e-4)
    lost = GLOW_GAIN * glow * smoothstep(core, 0.05, 0.4)
    lost = lost * (MAX_LAMP / (lost.amax(1, keepdim=True) + TINY)).clamp(max=1)
    is_night = fade(blur(linear.mean(1, keepdim=True), NIGHT_SIGMA), *NIGHT)
    fields = tint / tint.mean(1, keepdim=True), lost * is_light * is_night, is_light
    return Lights(*(cell_means(each, 2) for each in fields))
