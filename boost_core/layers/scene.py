"""A picture and its depth, with what is found once for all of it."""

from dataclasses import dataclass
from functools import cached_property

import torch
from einops import rearrange
from torch import Tensor

from ..ops import Size, white_level
from ..outlines import OutlineFinder
from .coding import Coding
from .layering import Layering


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


def as_planes(pixels: Tensor) -> Tensor:
    """As floats, a channel at a time in memory, which is how a CPU works fastest on them."""
    planes = pixels.to(torch.float32, memory_format=torch.contiguous_format).contiguous()
    return planes if white_level(pixels) == 1 else planes.div_(white_level(pixels))
