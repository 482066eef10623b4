"""One range for many frames."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar
from uuid import uuid4

import torch
from torch import Tensor

from ..depth_map import QUANTILES, DepthMap, near_is_large, raw_map, to_inverse_depth
from ..errors import DepthBoostError
from ..ops import Array, as_tensor, split_greys
from ..options import DepthPicture
from ..spec import Kind

AnyDepthMap = TypeVar("AnyDepthMap", bound=DepthMap)


def envelope(quantiles: Tensor) -> Tensor:
    """From each frame's quantiles, shared ones by which no frame loses more at either end than it would alone."""
    half = quantiles.shape[1] // 2
    return torch.cat([quantiles[:, :half].amin(0), quantiles[:, half:].amax(0)])


def share_range(maps: Sequence[AnyDepthMap]) -> list[AnyDepthMap]:
    """As the frames of one shot."""
    shared = envelope(torch.stack([depth.quantiles for depth in maps]))
    shot = uuid4()
    return [replace(depth, quantiles=shared, shot=shot) for depth in maps]


def depth_from_frame(frame: Tensor, picture: DepthPicture) -> DepthMap:
    """One (H, W, C) frame of a depth video that is too long to hold. Its range is from black to white."""
    kind = picture.kind
    if kind == "metric depth":
        raise DepthBoostError("A video's greys are not distances. Choose the kind 'inverse depth' or 'depth'.")
    depth, limits = (near_is_large(raw_map(each, picture), kind) for each in (frame, torch.tensor([[[0.0], [1.0]]])))
    values, ends = (to_inverse_depth(each, kind, limits, picture.far_to_near) for each in (depth, limits))
    return DepthMap(values[0, 0], ends.flatten().sort().values.repeat_interleave(QUANTILES // 2 + 1)[:QUANTILES])


def depth_from_clip(
    images: Array,
    kind: Kind = DepthPicture.kind,
    polarity: str = DepthPicture.polarity,
    far_to_near: float = DepthPicture.far_to_near,
) -> list[DepthMap]:
    """A depth video's frames, (B, H, W) or (B, H, W, C), as maps with one range: the same grey is the same depth."""
    picture = DepthPicture(kind, polarity, far_to_near)
    frames = split_greys(as_tensor(images), None, "depth map")
    merged = [near_is_large(raw_map(frame, picture), kind) for frame in frames]
    limits = torch.stack([limit for each in merged for limit in each.aminmax()])
    maps = (DepthMap.of(to_inverse_depth(each, kind, limits, far_to_near)[0, 0].contiguous()) for each in merged)
    return share_range([replace(each, metric=kind == "metric depth" and frames.is_floating_point()) for each in maps])
