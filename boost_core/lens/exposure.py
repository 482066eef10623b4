"""One picture through the lens: what is found once for all of it, and what is then done to each tile."""

from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor

from ..framing import on_grey
from ..ops import TINY, Box, Points, Size, as_unit_floats, smoothstep, strip_rows, white_level
from ..outlines import OutlineFinder, harden
from .coding import Coding
from .grain import Grain, lost_grain, measure_grain
from .layers import SHARP_RADIUS, Parts, blur_layers, slice_numbers
from .light import CLIPPED, SHOULDER, Shoulder, clipped, find_lights
from .mixed_pixels import mixed_pixels
from .settings import Lens
from .slices import Slices
from .soft_edges import SoftEdges, find_soft_edges, matte_edges
from .unmixing import unmixed

# Estimated steps are up to this wide on each side: in pixels, or as a share of the short side if that is more.
STEP_RADIUS = 5
STEP_SHARE = 1 / 400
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

    @property
    def step_radius(self) -> int:
        return max(STEP_RADIUS, round(STEP_SHARE * min(self.size)))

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
        pixels = _planes(rearrange(self.image[box.rows, box.columns].to(self.device), "h w c -> 1 c h w"))
        colour, alpha = pixels[:, : self._channels], pixels[:, self._channels :]
        linear = self._coding.to_light(colour)
        light = torch.cat([linear * alpha, alpha], 1) if alpha.numel() else linear
        parts = self._parts(box, linear, light)
        self._add_lights(box, linear, parts)
        inside = core._replace(top=core.top - box.top, left=core.left - box.left)
        window = ..., inside.rows, inside.columns
        blurred = blur_layers(parts, self._slices, Shoulder(SHOULDER * self._recovery, self._channels), box)[window]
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
        return 0 if self.lens.input_is_linear else self.lens.highlight_recovery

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
        return self._coding.to_srgb(_planes(pixels[:, : self._channels]).clamp(0, 1)).expand(-1, 3, -1, -1)

    @cached_property
    def _picture(self) -> Tensor:
        """The image as networks see one."""
        levels = rearrange(self.image, "h w c -> 1 c h w")
        picture = levels[:, :3]
        if levels.dtype != torch.uint8 or self._coding != Coding(False, None) or self._channels == 1:
            strips = levels.split(strip_rows(self.image), 2)
            picture = torch.cat([(self._srgb(strip) * 255).round_().byte() for strip in strips], 2)
        picture = picture.contiguous(memory_format=torch.channels_last)
        if self.image.shape[2] == self._channels:
            return picture
        return on_grey(picture, (as_unit_floats(levels[:, -1:]).clamp(0, 1) * 255).byte())

    @cached_property
    def _soft_edges(self) -> SoftEdges:
        if self.matte is None:
            return find_soft_edges(self.depth, self._picture, self.finder, self.radius, self.device)
        focus = self.focus if self.lens.keep_matte_sharp else None
        return matte_edges(self.depth, self._picture, self.matte, focus, self.device)

    @cached_property
    def _lights(self) -> Tensor:
        return find_lights(self._picture, self.device)

    @cached_property
    def _grain(self) -> Grain | None:
        return measure_grain(self.image, self._srgb) if self.lens.grain else None

    def _parts(self, box: Box, linear: Tensor, light: Tensor) -> Parts:
        hard = harden(self.depth[..., box.rows, box.columns].to(self.device), self.step_radius, span=1)
        mixed = mixed_pixels(self._soft_edges, box, self.size, hard, linear.expand(-1, 3, -1, -1), self.radius)
        count, channels = 1 if mixed is None else 2, self._channels
        parts = Parts(light.new_zeros(count, light.shape[1] + 1, *box.size), self.radius(hard).repeat(count, 1, 1, 1))
        parts.light[0, :-1], parts.light[0, -1] = light[0], 1
        if mixed is None:
            return parts
        points, whole = mixed.points, mixed.points.read(parts.light[:1])
        colours = mixed.colours.view(2, 3, -1)[:, :channels]
        far_light, alpha = unmixed(points.read(linear), mixed.alpha, colours, mixed.unsure)
        # The channel after the colour is its coverage.
        behind = torch.cat([far_light * whole[:, channels, None], (1 - alpha) * whole[:, channels:]], 1)
        points.write(parts.light, torch.cat([behind, whole - behind]))
        points.write(parts.radius, self.radius(torch.cat([mixed.far, mixed.near])))
        return parts

    def _add_lights(self, box: Box, linear: Tensor, parts: Parts) -> None:
        """What lamps lost to clipping, and the user's gain on lights."""
        recovery, channels = self._recovery, self._channels
        if not (recovery or self.lens.highlight_gain):
            return
        points = Points.where(linear.amax(1) > CLIPPED[0], box, self.size)
        if not len(points.places):
            return
        lost, is_light = points.sample(self._lights).split([3, 1], 1)
        share = clipped(points.read(linear)) * smoothstep(points.read(parts.radius).abs_(), SHARP_RADIUS, LIGHT_RADIUS)
        lit = points.read(parts.light)
        # The shoulder multiplies this again.
        gain = recovery / (1 + SHOULDER * recovery)
        lit[:, :channels].addcmul_(share * lit[:, channels, None], lost[:, :channels], value=gain)
        if self.lens.highlight_gain:
            lit[:, :channels] *= 1 + self.lens.highlight_gain * share * is_light
        points.write(parts.light, lit)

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
