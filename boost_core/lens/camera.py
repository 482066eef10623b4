"""Depth of field from what a user gives: units, focus and the matte."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ..depth_map import DepthMap, as_depth_map
from ..errors import DepthBoostError, check_range
from ..ops import (
    TINY,
    Array,
    Size,
    as_batch,
    as_masks,
    as_tensor,
    check_finite,
    check_levels,
    home_of,
    like,
    ramp,
    resize,
    resize_depth,
    value_at,
)
from ..outlines import OutlineFinder
from .exposure import Exposure
from .settings import MAX_BLUR_PERCENT, Lens
from .tiles import render

Focus = float | tuple[float, float] | Array


class Defocused(NamedTuple):
    """The image, and (H, W) from 0 to 1 how sharp each pixel stayed."""

    image: Array
    in_focus: Array


def expose_in_pixels(
    image: Array,
    inverse_depth: Array,
    focus: float,
    scale: float,
    lens: Lens,
    matte: Array | None,
    finder: OutlineFinder,
) -> Exposure:
    """The blur radius is scale x |inverse_depth - focus| pixels."""
    check_range("scale", scale, 0, 1e12)
    check_range("the size of focus", abs(focus), 0, 1e12)
    source, depth = _one_image(image), as_tensor(inverse_depth).float()
    depth = depth[..., 0] if depth.shape[2:] == (1,) else depth
    if depth.shape != source.shape[:2]:
        raise DepthBoostError(
            f"Expected depth shaped {tuple(source.shape[:2])}, as the image is; received {tuple(depth.shape)}."
        )
    far, near = check_finite(depth, "depth map")
    span = near - far if near - far > TINY else 1
    values = (depth[None, None].to(source.device) - far).div_(span)
    limits, subject = (0, (near - far) / span), _matte(matte, Size.of(depth.shape))
    plane, zone = (focus - far) / span, lens.sharp_zone / span
    return Exposure(source, values, limits, plane, scale * span, zone, lens, subject, finder, source.device)


def expose(
    image: Array,
    depth: DepthMap | Array,
    focus: Focus,
    blur: float,
    lens: Lens,
    matte: Array | None,
    finder: OutlineFinder,
    device: torch.device | None = None,
) -> Exposure:
    """In an artist's units, which look the same at any resolution. Without a `device`, on the image's."""
    check_range("blur", blur, 0, MAX_BLUR_PERCENT)
    check_range("sharp_zone", lens.sharp_zone, 0, 1)
    source = _one_image(image)
    size = Size(*source.shape[:2])
    depth = as_depth_map(depth, size)
    depth.check_image(size)
    device = device or source.device
    home, (far, near) = home_of(size, device), depth.range()
    values = ramp(depth.values[None, None].to(home), far, near) if near > far else torch.zeros(1, 1, 1, 1, device=home)
    values, limits = resize_depth(values, size), (0, float(near > far))
    plane, scale, subject = _focus_value(values[0, 0], focus), blur / 100 * max(size), _matte(matte, size)
    return Exposure(source.to(home), values, limits, plane, scale, lens.sharp_zone, lens, subject, finder, device)


@torch.no_grad()
def develop(exposure: Exposure, image: Array, progress: Callable[[int, int], None] | None = None) -> Defocused:
    """The results, as arrays or tensors as `image` is, and where it is. `progress` gets pixels done and their total."""
    place = image.device if isinstance(image, Tensor) else "cpu"
    result, in_focus = (each.to(place) for each in render(exposure, progress))
    return Defocused(like(image, result.reshape(image.shape).contiguous()), like(image, in_focus))


def _matte(matte: Array | None, size: Size) -> Tensor | None:
    """An empty one counts as none."""
    masks = as_masks(matte, size)
    if len(masks) > 1:
        raise DepthBoostError(f"Expected one matte; received a batch of {len(masks)}.")
    return resize(masks[0], size) if masks and masks[0].max() > 0.5 else None


def _one_image(image: Array) -> Tensor:
    batch = as_batch(image)
    if len(batch) != 1:
        raise DepthBoostError(f"Expected one image shaped (H, W, 3); received a batch of {len(batch)}.")
    check_levels(batch, "image")
    if batch.is_floating_point():
        check_finite(batch, "image")
    return batch[0]


def _focus_value(values: Tensor, focus: Focus) -> float:
    size = Size.of(values.shape)
    if isinstance(focus, tuple | list):
        return value_at(values, focus)
    if isinstance(focus, int | float) or not focus.ndim:
        check_range("focus", float(focus), 0, 1)
        return float(focus)
    mask = resize(as_masks(focus, size)[0].to(values.device), size)[0, 0]
    if not mask.any():
        raise DepthBoostError("The focus mask is empty. Paint over the subject, or focus by a point or a value.")
    return values[mask >= mask.max() / 2].median().item()
