"""From a tile's two layers to what the lens blurs: each part's light, its share of the pixel, and its radius."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import TINY, fade, ramp

# A disc of this radius is one pixel: in focus.
SHARP_RADIUS = 0.5
# What is hidden has this share of its pixel. A slice's opacity is relative, so it shows only where nothing else does.
HIDDEN_SHARE = 2e-3
# A foreground's edge is seen through from this blur radius. Below it, it hides only itself, in focus: the sharp slice
# has no width by which to carry on behind its neighbours.
SEE_THROUGH = (1.5, 2.5)
# Behind a blurred foreground, the far side is guessed until it covers these shares of a pixel.
SLIVERS = (0.3, 0.7)
SOLID = (0.98, 1)  # As a matte rises through these, a pixel's far part is the subject too.
PRESENT = (0, 0.004)  # Through these, its near part is.


class Parts(NamedTuple):
    """Each pixel as a far and a near surface. The methods change it in place.

    light: linear (2, C + 1, H, W), premultiplied by the part's share of the pixel, which is the last channel.
    radius: the signed blur radius (2, 1, H, W): positive in front of the focus.
    """

    light: Tensor
    radius: Tensor

    @staticmethod
    def of(light: Tensor, far_light: Tensor, alpha: Tensor, radius: Tensor) -> Parts:
        split = light.new_empty(2, light.shape[1] + 1, *light.shape[2:])
        split[:1, :-1] = far_light
        torch.sub(light, far_light, out=split[1:, :-1])
        split[:1, -1:] = 1 - alpha
        split[1:, -1:] = alpha
        return Parts(split, radius)

    @property
    def coverage(self) -> Tensor:
        return self.light[:, -1:]

    def keep_sharp(self, matte: Tensor) -> Tensor:
        """Takes out and returns what lay in front of the focus. Among the slices, its background would veil it."""
        in_matte = torch.cat([ramp(matte, *SOLID), ramp(matte, *PRESENT)])
        on_top = self.light[1:] * ramp(self.radius[1:], SHARP_RADIUS, 1).mul_(in_matte[1:])
        self.light[1:] -= on_top
        self.radius.mul_(1 - in_matte)
        return on_top

    def add_hidden(self, own: Tensor, guess: Tensor, radius: Tensor) -> None:
        """From the pixels' own light, and the light and the radius of what they hide."""
        far, near = self.radius.split(1)
        through = ramp(near, *SEE_THROUGH)
        shows = ramp(near, SHARP_RADIUS, 1).lerp_(ramp(near - radius, *SEE_THROUGH), through)
        guess = own.lerp(guess, through)
        radius = radius * through
        light = self.light[:1, :-1].addcmul_(guess, shows, value=HIDDEN_SHARE)
        cover = self.light[:1, -1:].add_(shows, alpha=HIDDEN_SHARE)
        # A sliver of that same surface tells little about it, so the guess takes over as the near side closes.
        is_same = fade((far - radius).abs_(), *SEE_THROUGH)
        light.lerp_(guess.mul_(cover), is_same.mul_(shows * through).mul_(fade(cover, *SLIVERS)))
        # The guess is smooth already. Blurred in front of the focus, it would leave gaps beside sharper slices.
        far.lerp_(radius.clamp_(max=0), HIDDEN_SHARE * shows / (cover + TINY))
