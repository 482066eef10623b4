"""What is made from a depth map."""

from typing import overload

import numpy as np
from torch import Tensor

from ..boost_core import outputs
from ..boost_core.depth_map import DepthMap, as_depth_maps
from ..boost_core.ops import Array, Pictures, one_each
from ..models.outline_network import find_outlines
from .arrays import as_given


@overload
def to_mask(
    depth: np.ndarray, far: float, near: float, softness: float = ..., *, image: Array | None = ...
) -> np.ndarray: ...
@overload
def to_mask(
    depth: DepthMap | Tensor, far: float, near: float, softness: float = ..., *, image: Array | None = ...
) -> Tensor: ...
def to_mask(
    depth: DepthMap | Array, far: float, near: float, softness: float = 0.02, *, image: Array | None = None
) -> Array:
    """1 between two depths, in 0..1 of the map's range, fading to 0 over `softness` outside them.

    image: the photo. With it, the result is a soft matte at the photo's size, with its hair.
    """
    maps = as_depth_maps(depth)
    pictures = [None] * len(maps) if image is None else one_each(Pictures(image), len(maps), "photos")
    device = image.device if isinstance(image, Tensor) else None
    masks = [
        outputs.to_mask(each, far, near, softness, picture, find_outlines, device)
        for each, picture in zip(maps, pictures, strict=True)
    ]
    return as_given(depth, masks)


@overload
def to_grey(
    depth: np.ndarray,
    size: tuple[int, int] | None = ...,
    fit: str = ...,
    outlier_percent: float = ...,
    polarity: str = ...,
    gamma: float = ...,
    soften: float = ...,
    dilate_near: float = ...,
) -> np.ndarray: ...
@overload
def to_grey(
    depth: DepthMap | Tensor,
    size: tuple[int, int] | None = ...,
    fit: str = ...,
    outlier_percent: float = ...,
    polarity: str = ...,
    gamma: float = ...,
    soften: float = ...,
    dilate_near: float = ...,
) -> Tensor: ...
def to_grey(
    depth: DepthMap | Array,
    size: tuple[int, int] | None = None,
    fit: str = "crop",
    outlier_percent: float = 0,
    polarity: str = "near is white",
    gamma: float = 1,
    soften: float = 0,
    dilate_near: float = 0,
) -> Array:
    """(H, W) in 0..1. A `size` (height, width) of another shape is cut from the centre, as ComfyUI cuts hints."""
    look = size, fit, outlier_percent, polarity, gamma, soften, dilate_near
    return as_given(depth, [outputs.to_grey(each, *look) for each in as_depth_maps(depth)])
