"""The door through which images enter the core.

A picture is uint8 (1, 3, H, W) on the CPU. Depth networks were trained on eight bits, they resize ten times
faster than floats, and the same photo then gives the same plan whether it came as integers or floats.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from .errors import DepthBoostError, check_pixels
from .geometry import Size

Array = np.ndarray | Tensor
# Rows are converted a few million values at a time, so that no full-size float copy is made.
VALUES_PER_STRIP = 1 << 20


def as_tensor(values: Array) -> Tensor:
    if isinstance(values, Tensor):
        return values.detach()
    if not isinstance(values, np.ndarray):
        raise DepthBoostError(f"Expected a numpy array or a torch tensor, not {type(values).__name__}.")
    return torch.from_numpy(np.require(values, values.dtype.newbyteorder("="), ["C", "W"]))


def as_batch(image: Array) -> Tensor:
    """(H, W), (H, W, C) or (B, H, W, C), with 1 to 4 channels, as (B, H, W, C)."""
    values = as_tensor(image)
    shape = tuple(values.shape)
    if values.ndim == 2:
        values = values[..., None]
    if values.ndim == 3:
        values = values[None]
    if values.ndim != 4 or not 1 <= values.shape[3] <= 4 or not len(values):
        raise DepthBoostError(f"Expected an image shaped (H, W, 3) or (B, H, W, 3), channels last; received {shape}.")
    check_pixels(values.shape[1], values.shape[2])
    return values


def white_level(values: Tensor) -> int:
    return (
        1
        if values.is_floating_point() or values.dtype == torch.bool
        else 65535
        if values.dtype == torch.uint16
        else 255
    )


def as_unit_floats(values: Tensor) -> Tensor:
    return values.float() if white_level(values) == 1 else values.float().div_(white_level(values))


def check_finite(values: Tensor, what: str) -> None:
    if not torch.stack(values.aminmax()).isfinite().all():
        raise DepthBoostError(f"The {what} has NaN or infinite values. Fix the step that made it, or replace them.")


def as_masks(mask: Array | None) -> list[Tensor]:
    """(h, w) or (B, h, w), of any size, as one (1, 1, h, w) in 0..1 for each item."""
    if mask is None:
        return []
    values = as_unit_floats(as_tensor(mask)).cpu()
    if values.ndim not in (2, 3) or not values.numel():
        raise DepthBoostError(f"Expected a mask shaped (H, W) or (B, H, W); received {tuple(values.shape)}.")
    check_finite(values, "mask")
    return list(values.clamp(0, 1).reshape(-1, 1, 1, *values.shape[-2:]))


def to_picture(image: Tensor) -> Tensor:
    """One (H, W, C) image as a picture. Alpha is ignored, as ComfyUI's own loader ignores it."""
    colour = image[..., :3] if image.shape[2] >= 3 else image[..., :1].expand(-1, -1, 3)
    if colour.dtype != torch.uint8:
        rows = max(1, VALUES_PER_STRIP // colour[0].numel())
        converted = torch.empty(colour.shape, dtype=torch.uint8)
        level = 0.0
        for source, target in zip(colour.split(rows), converted.split(rows), strict=True):
            strip = as_unit_floats(source)
            check_finite(strip, "image")
            level += strip.sum().item() / colour.numel()
            target.copy_((strip * 255).round_().clamp_(0, 255))
        # Highlights may pass white, but an average this far past it is another scale.
        if level > 4:
            raise DepthBoostError("The image is far brighter than white. Give floats in 0..1, uint8 or uint16.")
        colour = converted
    return colour.cpu().contiguous()[None].permute(0, 3, 1, 2)


class Pictures(Sequence[Tensor]):
    """A batch that converts each image when it is asked for, so that a long clip is never copied whole."""

    def __init__(self, images: Array) -> None:
        self.images = as_batch(images)
        self.size = Size(*self.images.shape[1:3])
        self._latest: tuple[int, Tensor] | None = None

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> Tensor:  # type: ignore[override]
        if self._latest is None or self._latest[0] != index:
            self._latest = index, to_picture(self.images[index])
        return self._latest[1]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[index] for index in range(len(self)))


def view(picture: Tensor, size: Size, device: torch.device | None = None) -> Tensor:
    """The picture at another size, as float32 in 0..1 on `device`."""
    if Size.of(picture.shape) != size:
        picture = F.interpolate(picture, size, mode="bicubic", antialias=True)
    return picture.to(device).float().div_(255)


def luma(colour: Tensor) -> Tensor:
    """(N, 3, H, W) to (N, 1, H, W), with Rec. 601 weights."""
    return 0.299 * colour[:, 0:1] + 0.587 * colour[:, 1:2] + 0.114 * colour[:, 2:3]
