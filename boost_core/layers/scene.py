"""A picture and its depth, with what is found once for all of it."""

from dataclasses import dataclass, replace
from functools import cached_property

import torch
from einops import rearrange
from torch import Tensor

from ..ops import TINY, Size, picked, white_level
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

    def pixels_of(self, light: Tensor) -> Tensor:
        """The inverse of `light_of`, as floats."""
        colour, alpha = light.tensor_split([3 if light.shape[1] >= 3 else 1], 1)
        if not alpha.numel():
            return self.coding.from_light(colour)
        return torch.cat([self.coding.from_light(colour / alpha.clamp(min=TINY)), alpha], 1)

    def picked(self, rows: Tensor, columns: Tensor) -> Scene:
        """With these rows and columns, in this order."""
        matte = None if self.matte is None else picked(self.matte, rows, columns)
        image = picked(self.pixels, rows, columns)[0].movedim(0, 2)
        return replace(self, image=image, depth=picked(self.depth, rows, columns), matte=matte)

    @cached_property
    def layering(self) -> Layering:
        return Layering(self.pixels, self.light_of, self.depth, self.matte, self.finder, self.device)


def as_planes(pixels: Tensor) -> Tensor:
    """As floats, a channel at a time in memory, which is how a CPU works fastest on them."""
    planes = pixels.to(torch.float32, memory_format=torch.contiguous_format).contiguous()
    return planes if white_level(pixels) == 1 else planes.div_(white_level(pixels))


def as_image(planes: Tensor, dtype: torch.dtype) -> Tensor:
    """The inverse of `as_planes`, for one image: (H, W, C) of this integer type, or else float32. Works in place."""
    white = white_level(torch.empty(0, dtype=dtype))
    if white > 1:
        planes = planes.clamp_(0, 1).mul_(white).round_().to(dtype)
    return torch.stack(planes[0].unbind(), 2)
