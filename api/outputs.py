"""What is made from a depth map."""

from numbers import Real

import numpy as np

from ..boost_core.depth_map import DepthMap, as_depth_maps
from ..boost_core.errors import DepthBoostError, check_pixels
from ..boost_core.ops import Array, Size
from ..boost_core.options import DepthRange, Hint
from ..jobs.tools import hints, range_masks
from .arrays import as_given, device_of, typed_as_given


@typed_as_given
def to_mask(
    depth: DepthMap | Array,
    far: float,
    near: float,
    softness: float = DepthRange.softness,
    *,
    image: Array | None = None,
) -> Array:
    """1 between two depths, in 0..1 of the map's range, fading to 0 over `softness` outside them.

    image: the photo. With it, the result is a soft matte at the photo's size, with its hair.
    """
    return as_given(depth, range_masks(as_depth_maps(depth), DepthRange(far, near, softness), image, device_of(image)))


@typed_as_given
def to_grey(
    depth: DepthMap | Array,
    size: tuple[int, int] | None = None,
    fit: str = Hint.fit,
    outlier_percent: float = Hint.outlier_percent,
    polarity: str = Hint.polarity,
    gamma: float = Hint.gamma,
    soften: float = Hint.soften,
    dilate_near: float = Hint.dilate_near,
) -> Array:
    """(H, W) in 0..1. A `size` (height, width) of another shape is cut from the centre, as ComfyUI cuts hints."""
    hint = Hint.among(locals())
    return as_given(depth, hints(as_depth_maps(depth), hint, None if size is None else _checked(size)))


def _checked(size: tuple[int, int]) -> Size:
    if np.shape(size) != (2,) or not all(isinstance(side, Real) and float(side).is_integer() for side in size):
        raise DepthBoostError(f"Give size as (height, width), in whole pixels; it is {size}.")
    check_pixels(*size)
    return Size(*map(int, size))
