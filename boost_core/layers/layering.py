"""What is found once for a whole photo, on a small sample of it, and how that splits any part at full size."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import TINY, Box, Size, cell_means, dilate, erode, ramp, resize, resize_depth, resized_part, sampled
from ..outlines import ALPHA_CLASSIFIER, CELL, OutlineFinder, Sides, find_classifier
from ..srgb import encode
from . import matting
from .colours import ColourLines, colour_lines, far_light
from .hidden import Hidden, guess_hidden
from .outlines import how_estimated, soft_outlines
from .subject import find_subject

# A photo is sampled at about this many pixels. A larger sample finds no more hair.
SAMPLE_PIXELS = 300_000
# The far side's estimated share is 0 or 1 beyond these. The first keeps a textured subject solid.
CLEAN_SHARES = (0.16, 0.98)
# Two sides become one surface as the step between them falls through these shares of the range.
LEAST_STEPS = (0.01, 0.04)


class Layers(NamedTuple):
    """Each pixel as two surfaces. alpha: the near one's share, which is 1 where there is only one."""

    alpha: Tensor
    far_depth: Tensor
    near_depth: Tensor


class Layering:
    """image: (1, C, H, W) of any type, which `to_light` turns into linear grey or RGB, premultiplied by any alpha.

    depth, matte: (1, 1, H, W), in 0..1. They all stay where they are, and parts of them go to `device`.
    estimated: from 0 for a map with a renderer's exact steps to 1 for a network's.
    """

    def __init__(
        self,
        image: Tensor,
        to_light: Callable[[Tensor], Tensor],
        depth: Tensor,
        matte: Tensor | None,
        finder: OutlineFinder,
        device: torch.device,
    ) -> None:
        self._depth = depth
        self._matte = matte
        self._device = device
        self._size = Size.of(depth.shape)
        sample = self._size.scaled(min(1, math.sqrt(SAMPLE_PIXELS / self._size.area)), matting.CELL)
        # Single pixels, not their means, so that strands and noise count as they will at full size.
        self._light = to_light(sampled(image, sample).to(device))
        own = sampled(depth, sample).to(device)
        guide = _guide(self._light)

        # The network learnt from means. Those of four pixels are close enough.
        finer = min(self._size, sample.scaled(2), key=lambda each: each.area)
        colour = resize(encode(_guide(to_light(sampled(image, finer).to(device)))), sample)
        small = resize_depth(sampled(depth, finer).to(device), sample)
        network = Sides.of(
            resize(find_classifier(small, colour, finder, ALPHA_CLASSIFIER), sample), small, encode(guide)
        )
        self.estimated = how_estimated(depth).to(device)
        self._outlines = soft_outlines(own, guide, network, self.estimated)

        given = None if matte is None else sampled(matte, sample).to(device)
        self._subject = None if given is None else find_subject(cell_means(own, CELL), cell_means(given, CELL))
        layers = self._layers(_with_neighbours(own), self._light, given, lambda field: resize(field, sample))
        self._far_depth = layers.far_depth
        self._soft_depth = layers.far_depth.lerp(layers.near_depth, layers.alpha)
        self._colour_lines = colour_lines(self._light, self._soft_depth, layers.near_depth - layers.far_depth)

    def layers(self, box: Box, light: Tensor) -> Layers:
        """`light` is that of the image's `box`."""
        matte = None if self._matte is None else self._matte[box.window].to(self._device)
        # With a pixel more on each side, for its neighbours.
        top = min(1, box.top)
        left = min(1, box.left)
        wider = self._depth[..., box.top - top : box.bottom + 1, box.left - left : box.right + 1].to(self._device)
        depths = _with_neighbours(wider)[..., top : top + box.height, left : left + box.width]
        return self._layers(depths, light, matte, lambda field: self._part(field, box))

    def far_light(self, box: Box, light: Tensor, layers: Layers) -> Tensor:
        """The far surface's part of `light`. The rest is the near one's."""
        return far_light(light, *layers, ColourLines(*(self._part(each, box) for each in self._colour_lines)))

    def hidden(self, box: Box) -> Hidden:
        return Hidden(*(self._part(each, box) for each in self._hidden))

    @cached_property
    def _hidden(self) -> Hidden:
        return guess_hidden(self._light, self._soft_depth, self._far_depth)

    def _part(self, field: Tensor, box: Box) -> Tensor:
        return resized_part(field, self._size, box)

    def _layers(
        self, depths: Tensor, light: Tensor, matte: Tensor | None, enlarged: Callable[[Tensor], Tensor]
    ) -> Layers:
        sides, softness, planes, trust, floor = map(enlarged, self._outlines)
        depth = depths[:, :1]
        sides = depths[:, 1:].lerp(sides, softness)
        far, near = sides.split(1, 1)
        by_colour = (planes[:, :3] * _guide(light)).sum(1, keepdim=True).add_(planes[:, 3:]).clamp_(min=floor)
        step = (near - far).clamp_(min=LEAST_STEPS[0])
        rest = ramp((near - depth.lerp(by_colour, trust)).div_(step), *CLEAN_SHARES)
        is_step = ramp(step, *LEAST_STEPS)
        alpha = 1 - rest.mul_(is_step)
        sides = depth.lerp(sides, is_step)
        if self._subject is not None and matte is not None:
            weight = enlarged(self._subject.weight)
            # Alpha means nothing where there is no step, so there the matte's takes over at once.
            alpha.lerp_(matte, weight / (step * is_step).lerp_(torch.ones_like(step), weight).add_(TINY))
            sides.lerp_(enlarged(self._subject.sides), weight)
        return Layers(alpha, *sides.split(1, 1))


def _with_neighbours(depth: Tensor) -> Tensor:
    """Each pixel's own depth, and the farthest and the nearest beside it."""
    return torch.cat([depth, erode(depth, 1), dilate(depth, 1)], 1)


def _guide(light: Tensor) -> Tensor:
    return light[:, : 3 if light.shape[1] >= 3 else 1].clamp(0, 1).expand(-1, 3, -1, -1)
