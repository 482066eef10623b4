"""One tile of a scene through the lens."""

from functools import cached_property

import torch
from torch import Tensor

from ..layers import Scene, as_planes
from ..ops import Box, resample, resized_part, sampled, smoothstep
from .compositing import blur_layers, slice_numbers
from .grain import Grain, lost_grain, measure_grain
from .light import CLIPPED, LAMP_SIDE, SHOULDER, Lights, Shoulder, find_lights
from .optics import Optics
from .parts import SHARP_RADIUS, Parts
from .slices import Slices

# A light's added energy fades in up to this blur radius, so that one in focus stays as it is.
LIGHT_RADIUS = 4


class Renderer:
    def __init__(self, scene: Scene, optics: Optics) -> None:
        self._scene = scene
        self._optics = optics
        self._lens = optics.lens
        self._recovery = optics.lens.highlight_recovery if scene.coding.clips_at_white else 0
        self._slices = Slices(slice_numbers(*optics.radii), optics.lens, scene.size, scene.device)

    def tile(self, box: Box, core: Box) -> tuple[Tensor, Tensor]:
        """The result in `core`, which `box` surrounds, as (1, C, h, w) floats; and each pixel's own blur radius."""
        scene = self._scene
        pixels = as_planes(scene.pixels[box.window].to(scene.device))
        light = scene.light_of(pixels)
        parts, on_top = self._parts(box, light)
        self._add_lights(box, light, parts)
        window = core.within(box).window
        blurred = blur_layers(parts, self._slices, Shoulder(SHOULDER * self._recovery, scene.colours), box)[window]
        if on_top is not None:
            colour, coverage = on_top[window].tensor_split([-1], 1)
            blurred = colour.addcmul(blurred, 1 - coverage)
        radius = (parts.radius[window].abs() * parts.coverage[window]).sum(0, keepdim=True)
        result = self._encoded(blurred, light[window], pixels[window], radius)
        if self._lens.grain and self._grain:
            self._add_grain(result[:, : scene.colours], pixels[:, : scene.colours][window], self._grain, core)
        return result, radius

    @cached_property
    def _lights(self) -> Lights:
        scene = self._scene
        sample = sampled(scene.pixels, scene.size.within(2 * LAMP_SIDE)).to(scene.device)
        light = scene.light_of(resample(as_planes(sample), scene.size.within(LAMP_SIDE), "bicubic"))
        return find_lights(light[:, : scene.colours].clamp(0, 1).expand(-1, 3, -1, -1))

    @cached_property
    def _grain(self) -> Grain | None:
        scene = self._scene

        def to_srgb(pixels: Tensor) -> Tensor:
            return scene.coding.to_srgb(as_planes(pixels[:, : scene.colours])).clamp(0, 1).expand(-1, 3, -1, -1)

        return measure_grain(scene.image, to_srgb)

    def _parts(self, box: Box, light: Tensor) -> tuple[Parts, Tensor | None]:
        """Also any light and coverage to be laid over the result."""
        layering = self._scene.layering
        layers = layering.layers(box, light)
        radius = self._optics.radius(torch.cat([layers.far_depth, layers.near_depth]))
        parts = Parts.of(light, layering.far_light(box, light, layers), layers.alpha, radius)
        on_top = None
        if self._lens.keep_matte_sharp and self._scene.matte is not None:
            on_top = parts.keep_sharp(self._scene.matte[box.window].to(light.device))
        if self._optics.blurs_in_front:
            hidden = layering.hidden(box)
            parts.add_hidden(light, hidden.light, self._optics.radius(hidden.depth))
        return parts, on_top

    def _add_lights(self, box: Box, light: Tensor, parts: Parts) -> None:
        """What lamps lost to clipping, and the user's gain on lights."""
        gain = self._lens.highlight_gain
        colours = self._scene.colours
        if not (self._recovery or gain) or light[:, :colours].max() <= CLIPPED[0]:
            return
        lights = Lights(*(resized_part(each, self._scene.size, box)[:, :colours] for each in self._lights))
        blurred = smoothstep(parts.radius.abs(), SHARP_RADIUS, LIGHT_RADIUS)
        lights.relight(parts.light[:, :colours], parts.light[:, colours, None], blurred, self._recovery, gain)

    def _encoded(self, blurred: Tensor, light: Tensor, pixels: Tensor, radius: Tensor) -> Tensor:
        """In the image's own coding. Pixels that the lens left alone are passed through, free of rounding."""
        untouched = ((blurred - light).abs_().amax(1, keepdim=True) <= 1e-5) & (radius <= SHARP_RADIUS)
        return torch.where(untouched, pixels, self._scene.pixels_of(blurred))

    def _add_grain(self, result: Tensor, sharp: Tensor, grain: Grain, core: Box) -> None:
        coding = self._scene.coding
        before, after = map(coding.to_srgb, (sharp, result))
        seed = hash((self._lens.seed, core.top, core.left))
        noise = lost_grain(before.expand(-1, 3, -1, -1), after.expand(-1, 3, -1, -1), grain, seed)
        grainy = coding.from_srgb(after.add_(noise, alpha=self._lens.grain))
        result.copy_(grainy if grainy is result else torch.where(noise == 0, result, grainy))
        result.clamp_(min=sharp.amin().clamp(max=0))
