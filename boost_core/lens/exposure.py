"""One picture through the lens: what is found once for all of it, and what is then done to each tile."""

from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor

from ..framing import on_grey
from ..ops import TINY, Box, Size, as_unit_floats, points_of, sample, smoothstep, strip_rows
from ..outlines import OutlineFinder, harden
from .grain import Grain, lost_grain, measure_grain
from .layers import SHARP_RADIUS, Optics, Parts, blur_layers
from .light import CLIPPED, SHOULDER, Shoulder, clipped, decode, encode, find_lights
from .mixed_pixels import mixed_pixels
from .settings import Lens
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

    focus, scale, sharp_zone: in the units of `depth`. matte: (1, 1, H, W) in 0..1.
    """

    image: Tensor
    depth: Tensor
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
        return float(self.radius(torch.stack(self.depth.aminmax())).abs().max())

    def radius(self, depth: Tensor) -> Tensor:
        """Signed, in pixels: positive in front of the focus."""
        radius = F.softshrink(depth - self.focus, self.sharp_zone / 2).mul_(self.scale)
        if (self.lens.near_blur, self.lens.far_blur) != (1, 1):
            radius *= torch.where(radius > 0, float(self.lens.near_blur), float(self.lens.far_blur))
        return radius.clamp_(-max(self.size), max(self.size))

    def tile(self, box: Box, core: Box) -> tuple[Tensor, Tensor]:
        """The result in `core`, which `box` surrounds, as floats; and each pixel's own blur radius there."""
        pixels = as_unit_floats(self.image[box.rows, box.columns].to(self.device))
        depth = self.depth[..., box.rows, box.columns].to(self.device)
        linear, alpha = self._linear(pixels), pixels[..., self._channels :]
        light = torch.cat([linear * alpha, alpha], 2) if alpha.numel() else linear
        parts = self._parts(box, pixels, linear, light, depth)
        self._add_lights(box, pixels, parts)
        inside = core._replace(top=core.top - box.top, left=core.left - box.left)
        window = inside.rows, inside.columns
        optics = Optics(self.lens.aperture, Shoulder(SHOULDER * self._recovery, self._channels), self.largest_radius)
        blurred = blur_layers(parts, optics, box, self.size)[window]
        radius = (
            parts.radius[:, inside.rows, inside.columns].abs() * parts.light[:, inside.rows, inside.columns, -1]
        ).sum(0)
        result = self._developed(blurred, light[window], pixels[window], radius)
        if self._grain:
            seed = hash((self.lens.seed, core.top, core.left))
            grain = self.lens.grain * lost_grain(self._srgb(pixels[window]), self._srgb(result), self._grain, seed)
            colour = result[..., : self._channels]
            colour.copy_(decode(encode(colour) + grain) if self.lens.input_is_linear else colour + grain)
            colour.clamp_(min=pixels.min().clamp(max=0))
        return result, radius

    @property
    def _channels(self) -> int:
        return 3 if self.image.shape[2] >= 3 else 1

    @property
    def _recovery(self) -> float:
        return 0 if self.lens.input_is_linear else self.lens.highlight_recovery

    def _srgb(self, pixels: Tensor) -> Tensor:
        colour = as_unit_floats(pixels[..., : self._channels]).clamp(0, 1).expand(*pixels.shape[:-1], 3)
        return encode(colour) if self.lens.input_is_linear else colour

    @cached_property
    def _picture(self) -> Tensor:
        """The image as networks see one."""
        levels = self.image
        if levels.dtype != torch.uint8 or self.lens.input_is_linear or self._channels == 1:
            strips = levels.split(strip_rows(levels))
            levels = torch.cat([(self._srgb(strip) * 255).round_().byte() for strip in strips])
        picture = rearrange(levels[..., :3].cpu().contiguous(), "h w c -> 1 c h w")
        if self.image.shape[2] == self._channels:
            return picture
        return on_grey(picture, (as_unit_floats(self.image[None, None, ..., -1]).clamp(0, 1) * 255).byte().cpu())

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

    def _linear(self, pixels: Tensor) -> Tensor:
        colour = pixels[..., : self._channels]
        return colour if self.lens.input_is_linear else decode(colour)

    def _parts(self, box: Box, pixels: Tensor, linear: Tensor, light: Tensor, depth: Tensor) -> Parts:
        hard, channels = harden(depth, self.step_radius, span=1), self._channels
        whole, radius = F.pad(light, (0, 1), value=1), self.radius(hard[0, 0])
        mixed = mixed_pixels(self._soft_edges, box, self.size, hard[0, 0], linear.expand(-1, -1, 3), self.radius)
        if mixed is None:
            return Parts(whole[None], radius[None])
        index, chosen = mixed.places, pixels[mixed.places]
        colours = mixed.colours[:, :: 3 // channels]
        far_light, alpha = unmixed(linear[index], mixed.alpha, colours, mixed.unsure)
        behind = (1 - alpha) * whole[index]
        behind[:, :channels] = far_light * chosen[:, channels:] if chosen.shape[1] > channels else far_light
        parts = Parts(torch.stack([whole, torch.zeros_like(whole)]), torch.stack([radius, radius]))
        parts.light[0][index], parts.light[1][index] = behind, whole[index] - behind
        parts.radius[0][index], parts.radius[1][index] = self.radius(mixed.far[:, 0]), self.radius(mixed.near[:, 0])
        return parts

    def _add_lights(self, box: Box, pixels: Tensor, parts: Parts) -> None:
        """What lamps lost to clipping, and the user's gain on lights."""
        recovery, channels = self._recovery, self._channels
        if not (recovery or self.lens.highlight_gain):
            return
        index, points = points_of(pixels[..., :channels].amax(2) > CLIPPED[0], box, self.size)
        if not len(points):
            return
        is_clipped = clipped(self._linear(pixels[index]), 1)
        lost, is_light = sample(self._lights, points).split([3, 1], 1)
        for light, radius in zip(*parts, strict=True):
            share = is_clipped * smoothstep(radius[index].abs(), SHARP_RADIUS, LIGHT_RADIUS)[:, None]
            lit = light[index]
            # The shoulder multiplies this again. The channel after the colour is its coverage.
            lit[:, :channels] += (
                recovery / (1 + SHOULDER * recovery) * share * lost[:, :channels] * lit[:, channels, None]
            )
            lit[:, :channels] *= 1 + self.lens.highlight_gain * share * is_light
            light[index] = lit

    def _developed(self, blurred: Tensor, light: Tensor, pixels: Tensor, radius: Tensor) -> Tensor:
        # Pixels that the lens left alone are passed through, free of rounding.
        untouched = ((blurred - light).abs_().amax(2) <= 1e-5) & (radius <= SHARP_RADIUS)
        colour, alpha = blurred[..., : self._channels], blurred[..., self._channels :]
        if alpha.numel():
            colour = colour / alpha.clamp(min=TINY)
        if not self.lens.input_is_linear:
            colour = encode(colour)
        return torch.where(untouched[..., None], pixels, torch.cat([colour, alpha], 2) if alpha.numel() else colour)
