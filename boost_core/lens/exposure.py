"""One picture through the lens: what is found once for all of it, and what is then done to each tile."""

from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor

from ..layers import Layering
from ..ops import TINY, Box, Size, resample, resized_part, sampled, smoothstep, white_level
from ..outlines import OutlineFinder
from .coding import Coding
from .compositing import blur_layers, slice_numbers
from .grain import Grain, lost_grain, measure_grain
from .light import CLIPPED, LAMP_SIDE, SHOULDER, Lights, Shoulder, find_lights
from .parts import SHARP_RADIUS, Parts
from .settings import Lens
from .slices import Slices

# A light's added energy fades in up to this blur radius, so that one in focus stays as it is.
LIGHT_RADIUS = 4


@dataclass(frozen=True)
class Exposure:
    """image: (H, W, C) of any type. depth: (1, 1, H, W) in 0..1. Both stay where they are; tiles go to `device`.

    limits: the depth's least and greatest value. focus, scale, sharp_zone: in the units of `depth`.
    matte: (1, 1, H, W) in 0..1.
    """

    image: Tensor
    depth: Tensor
    limits: tuple[float, float]
    focus: float
    scale: float
    sharp_zone: float
    lens: Lens
    matte: Tensor | None
    finder: OutlineFinder
    device: torch.device

    @property
    def size(self) -> Size:
        return Size.of(self.depth.shape)

    @cached_property
    def largest_radius(self) -> float:
        return max(map(abs, self.radii))

    def radius(self, depth: Tensor) -> Tensor:
        """Signed, in pixels: positive in front of the focus."""
        radius = F.softshrink(depth - self.focus, self.sharp_zone / 2).mul_(self.scale)
        if (self.lens.near_blur, self.lens.far_blur) != (1, 1):
            radius *= torch.where(radius > 0, float(self.lens.near_blur), float(self.lens.far_blur))
        return radius.clamp_(-max(self.size), max(self.size))

    def tile(self, box: Box, core: Box) -> tuple[Tensor, Tensor]:
        """The result in `core`, which `box` surrounds, as (1, C, h, w) floats; and each pixel's own blur radius."""
        pixels = _planes(self._pixels[..., box.rows, box.columns].to(self.device))
        colour, light = pixels[:, : self._channels], self._light(pixels)
        parts, on_top = self._parts(box, light)
        self._add_lights(box, light, parts)
        inside = core._replace(top=core.top - box.top, left=core.left - box.left)
        window = ..., inside.rows, inside.columns
        blurred = blur_layers(parts, self._slices, Shoulder(SHOULDER * self._recovery, self._channels), box)[window]
        if on_top is not None:
            blurred = on_top[:, :-1][window].addcmul(blurred, 1 - on_top[:, -1:][window])
        radius = parts.radius[window].abs().mul_(parts.light[:, -1:][window]).sum(0, keepdim=True)
        result = self._developed(blurred, light[window], pixels[window], radius)
        if self._grain:
            self._add_grain(result[:, : self._channels], colour[window], self._grain, core)
        return result, radius

    @property
    def _channels(self) -> int:
        return 3 if self.image.shape[2] >= 3 else 1

    @property
    def _recovery(self) -> float:
        return self.lens.highlight_recovery if self._coding.clips_at_white else 0

    @property
    def _coding(self) -> Coding:
        return Coding(self.lens.input_is_linear, self.lens.curve)

    @cached_property
    def radii(self) -> list[float]:
        """At the far and the near end."""
        radii: list[float] = self.radius(torch.tensor(self.limits)).tolist()
        return radii

    @cached_property
    def _slices(self) -> Slices:
        return Slices(slice_numbers(*self.radii), self.lens.aperture, self.size, self.device)

    def _srgb(self, pixels: Tensor) -> Tensor:
        """(N, C, h, w) of the image, as three channels in 0..1."""
        return self._coding.to_srgb(_planes(pixels[:, : self._channels])).clamp(0, 1).expand(-1, 3, -1, -1)

    def _light(self, pixels: Tensor) -> Tensor:
        """Of (N, C, h, w) of the image: linear, and premultiplied by any alpha."""
        colour, alpha = _planes(pixels).tensor_split([self._channels], 1)
        linear = self._coding.to_light(colour)
        return torch.cat([linear * alpha, alpha], 1) if alpha.numel() else linear

    @property
    def _pixels(self) -> Tensor:
        return rearrange(self.image, "h w c -> 1 c h w")

    @cached_property
    def _layering(self) -> Layering:
        return Layering(self._pixels, self._light, self.depth, self.matte, self.finder, self.device)

    @cached_property
    def _lights(self) -> Lights:
        size = self.size.within(LAMP_SIDE)
        sample = sampled(self._pixels, self.size.within(2 * LAMP_SIDE)).to(self.device)
        light = self._light(resample(_planes(sample), size, "bicubic"))
        return find_lights(light[:, : self._channels].clamp(0, 1).expand(-1, 3, -1, -1))

    @cached_property
    def _grain(self) -> Grain | None:
        return measure_grain(self.image, self._srgb) if self.lens.grain else None

    def _parts(self, box: Box, light: Tensor) -> tuple[Parts, Tensor | None]:
        """Also any light and coverage to be laid over the result."""
        layers = self._layering.layers(box, light)
        radius = self.radius(torch.cat([layers.far_depth, layers.near_depth]))
        parts, on_top = Parts.of(light, self._layering.far_light(box, light, layers), layers.alpha, radius), None
        if self.lens.keep_matte_sharp and self.matte is not None:
            on_top = parts.keep_sharp(self.matte[..., box.rows, box.columns].to(self.device))
        if self.radii[1] > SHARP_RADIUS:
            guess, depth = self._layering.hidden(box)
            parts.add_hidden(light, guess, self.radius(depth))
        return parts, on_top

    def _add_lights(self, box: Box, light: Tensor, parts: Parts) -> None:
        """What lamps lost to clipping, and the user's gain on lights."""
        recovery, gain, channels = self._recovery, self.lens.highlight_gain, self._channels
        if not (recovery or gain) or light[:, :channels].max() <= CLIPPED[0]:
            return
        lights = Lights(*(resized_part(each, self.size, box)[:, :channels] for each in self._lights))
        blurred = smoothstep(parts.radius.abs(), SHARP_RADIUS, LIGHT_RADIUS)
        lights.relight(parts.light[:, :channels], parts.light[:, channels, None], blurred, recovery, gain)

    def _developed(self, blurred: Tensor, light: Tensor, pixels: Tensor, radius: Tensor) -> Tensor:
        # Pixels that the lens left alone are passed through, free of rounding.
        untouched = ((blurred - light).abs_().amax(1, keepdim=True) <= 1e-5) & (radius <= SHARP_RADIUS)
        colour, alpha = blurred[:, : self._channels], blurred[:, self._channels :]
        if not alpha.numel():
            return torch.where(untouched, pixels, self._coding.from_light(colour))
        colour = self._coding.from_light(colour / alpha.clamp(min=TINY))
        return torch.where(untouched, pixels, torch.cat([colour, alpha], 1))

    def _add_grain(self, result: Tensor, sharp: Tensor, grain: Grain, core: Box) -> None:
        before, after = (self._coding.to_srgb(each) for each in (sharp, result))
        seed = hash((self.lens.seed, core.top, core.left))
        noise = lost_grain(before.expand(-1, 3, -1, -1), after.expand(-1, 3, -1, -1), grain, seed)
        grainy = self._coding.from_srgb(after.add_(noise, alpha=self.lens.grain))
        result.copy_(grainy if grainy is result else torch.where(noise == 0, result, grainy))
        result.clamp_(min=sharp.amin().clamp(max=0))


def _planes(pixels: Tensor) -> Tensor:
    """As floats, a channel at a time in memory, which is how a CPU works fastest on them."""
    planes = pixels.to(torch.float32, memory_format=torch.contiguous_format).contiguous()
    return planes if white_level(pixels) == 1 else planes.div_(white_level(pixels))
