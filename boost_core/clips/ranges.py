"""One range for many frames."""

from collections.abc import Sequence
from dataclasses import replace
from uuid import uuid4

import torch
from torch import Tensor

from ..depth_map import DepthMap, maps_in_one_range
from ..errors import DepthBoostError
from ..ops import Array, as_tensor, split_greys
from ..options import DepthPicture
from ..spec import Kind


def envelope(quantiles: Tensor) -> Tensor:
    """From each frame's quantiles, shared ones by which no frame loses more at either end than it would alone."""
    half = quantiles.shape[1] // 2
    return torch.cat([quantiles[:, :half].amin(0), quantiles[:, half:].amax(0)])


def share_range[AnyDepthMap: DepthMap](maps: Sequence[AnyDepthMap]) -> list[AnyDepthMap]:
    """As the frames of one shot."""
    shared = envelope(torch.stack([depth.quantiles for depth in maps]))
    shot = uuid4()
    return [replace(depth, quantiles=shared, shot=shot) for depth in maps]


def depth_from_frame(frame: Tensor, picture: DepthPicture) -> DepthMap:
    """One (H, W, C) frame of a depth video that is too long to hold. Its range is from black to white."""
    if picture.kind == "metric depth":
        raise DepthBoostError("A video's greys are not distances. Choose the kind 'inverse depth' or 'depth'.")
    return share_range(maps_in_one_range([frame, torch.tensor([[[0.0], [1.0]]])], picture))[0]


def depth_from_clip(
    images: Array,
    kind: Kind = DepthPicture.kind,
    polarity: str = DepthPicture.polarity,
    far_to_near: float = DepthPicture.far_to_near,
) -> list[DepthMap]:
    """A depth video's frames, (B, H, W) or (B, H, W, C), as maps with one range: the same grey is the same depth."""
    frames = split_greys(as_tensor(images), None, "depth map")
    return share_range(maps_in_one_range(list(frames), DepthPicture(kind, polarity, far_to_near)))
