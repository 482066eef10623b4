"""Selecting by depth."""

import torch
from torch import Tensor

from ..depth_map import DepthMap
from ..layers import Layering
from ..ops import Size, smoothstep, tiles_of
from ..options import DepthRange
from ..outlines import OutlineFinder, snap
from ..srgb import decode


def to_mask(
    depth: DepthMap, limits: DepthRange, picture: Tensor | None, finder: OutlineFinder, device: torch.device | None
) -> Tensor:
    """1 between two depths in either order, in 0..1 of the map's range, fading to 0 over `softness` outside them.

    With the photo's picture, it is a matte at the photo's size, soft where outlines are.
    """
    far, near = sorted((limits.far, limits.near))

    def inside(values: Tensor) -> Tensor:
        values = values.clamp(0, 1)
        return 1 - smoothstep(torch.maximum(far - values, values - near), 0, max(limits.softness, 1e-6))

    if picture is None:
        return inside(depth.normalised())
    depth.check_image(Size.of(picture.shape))
    snapped = snap(depth.normalised()[None, None].to(device), picture, finder)
    layering = Layering(picture, _light, snapped, None, finder, snapped.device)
    mask = torch.empty(picture.shape[2:])
    for box in tiles_of(Size.of(mask.shape), 4, snapped.device):
        alpha, far_depth, near_depth = layering.layers(box, _light(picture[box.window].to(snapped.device)))
        mask[box.window] = inside(far_depth).lerp(inside(near_depth), alpha)[0, 0].cpu()
    return mask


def _light(picture: Tensor) -> Tensor:
    return decode(picture.contiguous() / 255)
