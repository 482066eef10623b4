"""A scene from what a user gives: any units, any resolution, and a matte."""

import torch
from torch import Tensor

from ..depth_map import DepthMap, as_depth_map
from ..errors import DepthBoostError
from ..notices import notify
from ..ops import (
    TINY,
    Array,
    Focus,
    Size,
    as_batch,
    as_masks,
    as_tensor,
    check_finite,
    check_levels,
    home_of,
    ramp,
    resize,
    resize_depth,
    value_at,
)
from ..options import Focusing
from ..outlines import OutlineFinder
from .coding import Coding
from .scene import Scene


def scene_of(
    image: Array,
    depth: DepthMap | Array,
    matte: Array | None,
    coding: Coding,
    finder: OutlineFinder,
    device: torch.device | None = None,
) -> Scene:
    """With depth of any resolution, as shares of its range. Without a `device`, on the image's."""
    source = _one_image(image)
    size = Size(*source.shape[:2])
    depth = as_depth_map(depth, size)
    depth.check_image(size)
    device = device or source.device
    home = home_of(size, device)
    far, near = depth.range()
    values = ramp(depth.values[None, None].to(home), far, near) if near > far else torch.zeros(1, 1, 1, 1, device=home)
    limits = 0, float(near > far)
    return Scene(source.to(home), coding, resize_depth(values, size), limits, _matte(matte, size), finder, device)


def exact_scene_of(
    image: Array, inverse_depth: Array, matte: Array | None, coding: Coding, finder: OutlineFinder
) -> tuple[Scene, float, float]:
    """With depth at the image's size, of which nothing is clipped. Also its far end and its span."""
    source = _one_image(image)
    depth = as_tensor(inverse_depth).float()
    depth = depth[..., 0] if depth.shape[2:] == (1,) else depth
    if depth.shape != source.shape[:2]:
        raise DepthBoostError(
            f"Expected depth shaped {tuple(source.shape[:2])}, as the image is; received {tuple(depth.shape)}."
        )
    far, near = check_finite(depth, "depth map")
    span = near - far if near - far > TINY else 1
    values = (depth[None, None].to(source.device) - far).div_(span)
    limits = 0, (near - far) / span
    return Scene(source, coding, values, limits, _matte(matte, Size.of(depth.shape)), finder, source.device), far, span


def _matte(matte: Array | None, size: Size) -> Tensor | None:
    """An empty one counts as none."""
    masks = as_masks(matte, size)
    if len(masks) > 1:
        raise DepthBoostError(f"Expected one matte; received a batch of {len(masks)}.")
    if masks and masks[0].max() <= 0.5:
        notify("Give a matte that is white on the subject. This one is empty, so it is not used.")
        return None
    return resize(masks[0], size) if masks else None


def _one_image(image: Array) -> Tensor:
    batch = as_batch(image)
    if len(batch) != 1:
        raise DepthBoostError(f"Expected one image shaped (H, W, 3); received a batch of {len(batch)}.")
    check_levels(batch, "image")
    if batch.is_floating_point():
        check_finite(batch, "image")
    return batch[0]


def focus_in(scene: Scene, focus: Focus) -> float:
    """The depth at a point, under a mask, or as it is given."""
    values = scene.depth[0, 0]
    if isinstance(focus, tuple | list):
        return value_at(values, focus)
    if isinstance(focus, int | float) or not focus.ndim:
        return Focusing(focus=float(focus)).focus
    mask = resize(as_masks(focus, scene.size)[0].to(values.device), scene.size)[0, 0]
    if not mask.any():
        raise DepthBoostError("The focus mask is empty. Paint over the subject, or focus by a point or a value.")
    return values[mask >= mask.max() / 2].median().item()
