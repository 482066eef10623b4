"""A picture and its depth, with what is found once for all of it. Nothing here depends on the lens."""

from dataclasses import dataclass
from functools import cached_property

import torch
from einops import rearrange
from torch import Tensor

from ..layers import Layering
from ..ops import Size, resample, sampled, white_level
from ..outlines import OutlineFinder
from .coding import Coding
from .grain import Grain, measure_grain
from .light import LAMP_SIDE, Lights, find_lights


@dataclass(frozen=True)
class Scene:
    """image: (H, W, C) of any type. depth, matte: (1, 1, H, W) in 0..1. They stay where they are; tiles go to `device`.

    limits: the depth's least and greatest value.
    """

    image: Tensor
    coding: Coding
    depth: Tensor
    limits: tuple[float, float]
    matte: Tensor | None
    finder: OutlineFinder
    device: torch.device

    @property
    def size(self) -> Size:
        return Size.of(self.depth.shape)

    @property
    def colours(self) -> int:
        return 3 if self.image.shape[2] >= 3 else 1

    @property
    def pixels(self) -> Tensor:
        return rearrange(self.image, "h w c -> 1 c h w")

    def light_of(self, pixels: Tensor) -> Tensor:
        """Of (N, C, h, w) of the image: linear, and premultiplied by any alpha."""
        colour, alpha = as_planes(pixels).tensor_split([self.colours], 1)
        linear = self.coding.to_light(colour)
        return torch.cat([linear * alpha, alpha], 1) if alpha.numel() else linear

    @cached_property
    def layering(self) -> Layering:
        return Layering(self.pixels, self.light_of, self.depth, self.matte, self.finder, self.device)

    @cached_property
    def lights(self) -> Lights:
        sample = sampled(self.pixels, self.size.within(2 * LAMP_SIDE)).to(self.device)
        light = self.light_of(resample(as_planes(sample), self.size.within(LAMP_SIDE), "bicubic"))
        return find_lights(light[:, : self.colours].clamp(0, 1).expand(-1, 3, -1, -1))

    @cached_property
    def grain(self) -> Grain | None:
        def to_srgb(pixels: Tensor) -> Tensor:
            return self.coding.to_srgb(as_planes(pixels[:, : self.colours])).clamp(0, 1).expand(-1, 3, -1, -1)

        return measure_grain(self.image, to_srgb)


def as_planes(pixels: Tensor) -> Tensor:
    """As floats, a channel at a time in memory, which is how a CPU works fastest on them."""
    planes = pixels.to(torch.float32, memory_format=torch.contiguous_format).contiguous()
    return planes if white_level(pixels) == 1 else planes.div_(white_level(pixels))
