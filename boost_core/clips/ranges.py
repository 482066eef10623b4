"""One range for many frames."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import torch
from torch import Tensor

from ..depth_map import FAR_TO_NEAR, QUANTILES, DepthMap, near_is_large, raw_map, to_inverse_depth
from ..errors import DepthBoostError, check_range
from ..ops import Array, as_tensor, split_greys
from ..spec import Kind

AnyDepthMap = TypeVar("AnyDepthMap", bound=DepthMap)


def envelope(quantiles: Tensor) -> Tensor:
    """From each frame's quantiles, shared ones by which no frame loses more at either end than it would alone."""
    half = quantiles.shape[1] // 2
    return torch.cat([quantiles[:, :half].amin(0), quantiles[:, half:].amax(0)])


def share_range(maps: Sequence[AnyDepthMap]) -> list[AnyDepthMap]:
    shared = envelope(torch.stack([depth.quantiles for depth in maps]))
    return [replace(depth, quantiles=shared) for depth in maps]


def depth_from_frame(frame: Tensor, kind: Kind, polarity: str, far_to_near: float = FAR_TO_NEAR) -> DepthMap:
    """One (H, W, C) frame of a depth video that is too long to hold. Its range is from black to white."""
    if kind == "metric depth":
        raise DepthBoostError("A video's greys are not distances. Choose the kind 'inverse depth' or 'depth'.")
    depth, limits = (
        near_is_large(raw_map(each, kind, polarity), kind) for each in (frame, torch.tensor([[[0.0], [1.0]]]))
    )
    values, ends = (to_inverse_depth(each, kind, limits, far_to_near) for each in (depth, limits))
    return DepthMap(values[0, 0], ends.flatten().sort().values.repeat_interleave(QUANTILES // 2 + 1)[:QUANTILES])


def depth_from_clip(
    images: Array, kind: Kind = "inverse depth", polarity: str = "near is white", far_to_near: float = FAR_TO_NEAR
) -> list[DepthMap]:
    """A depth video's frames, (B, H, W) or (B, H, W, C), as maps with one range: the same grey is the same depth."""
    check_range("far_to_near", far_to_near, 1.01, 10_000)
    frames = split_greys(as_tensor(images), None, "depth map")
    merged = [near_is_large(raw_map(frame, kind, polarity), kind) for frame in frames]
    limits = torch.stack([limit for each in merged for limit in each.aminmax()])
    maps = (DepthMap.of(to_inverse_depth(each, kind, limits, far_to_near)[0, 0].contiguous()) for each in merged)
    return share_range([replace(each, metric=kind == "metric depth" and frames.is_floating_point()) for each in maps])
