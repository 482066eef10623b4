"""Checking and converting the arrays that users give: images and masks.

A picture is uint8 (1, 3, H, W). Depth networks were trained on eight bits, they resize ten times
faster than floats, and the same photo then gives the same plan whether it came as integers or floats.
"""

import copy
import math
from collections.abc import Sequence

import numpy as np
import torch
from einops import rearrange
from torch import Tensor

from ..errors import DepthBoostError, check_pixels
from .filters import resample, resize
from .geometry import Size
from .strips import home_of, strip_rows

Array = np.ndarray | Tensor
# Highlights may pass white, but an average this far past it is another scale.
MAX_MEAN = 4
# Resampling rings a little below black; this share of values this far below it is another scale.
FAR_BELOW_BLACK = -0.25
MAX_NEGATIVE_SHARE = 0.005
# Generators and resamplers leave an opaque alpha a little short of 255.
OPAQUE = 250


def as_tensor(values: object) -> Tensor:
    if isinstance(values, Tensor):
        return values.detach()
    if not isinstance(values, np.ndarray):
        raise DepthBoostError(f"Expected a numpy array or a torch tensor, not {type(values).__name__}.")
    return torch.from_numpy(np.require(values, values.dtype.newbyteorder("="), ["C", "W"]))


def like(given: object, result: Tensor) -> Array:
    """An array gives an array, and anything else a tensor."""
    return result.numpy() if isinstance(given, np.ndarray) else result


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
    if values.is_floating_point() or values.dtype == torch.bool:
        return 1
    return 65535 if values.dtype == torch.uint16 else 255


def check_levels(values: Tensor, what: str) -> None:
    """Wide and signed integers do not say which value is white, so they must hold eight bits."""
    if white_level(values) == 255 and values.dtype != torch.uint8:
        least, most = torch.stack(values.long().aminmax()).tolist()
        if least < 0 or most > 255:
            raise DepthBoostError(
                f"The {what} is {values.dtype} with values from {least} to {most}, so its white is unknown. "
                "Give uint8, uint16, or floats in 0..1."
            )


def as_unit_floats(values: Tensor) -> Tensor:
    return values.float() if white_level(values) == 1 else values.float().div_(white_level(values))


def check_finite(values: Tensor, what: str) -> list[float]:
    """Returns the least and the greatest value."""
    limits: list[float] = torch.stack(values.aminmax()).tolist()
    if not all(map(math.isfinite, limits)):
        raise DepthBoostError(f"The {what} has NaN or infinite values. Fix the step that made it, or replace them.")
    return limits


def is_grey_batch(shape: tuple[int, ...], image: Size | None = None) -> bool:
    """A last axis of up to four holds channels, unless the image is itself that narrow."""
    return len(shape) == 4 or (len(shape) == 3 and (shape[2] > 4 or Size.of(shape) == image))


def split_greys(values: Tensor, image: Size | None, what: str) -> Tensor:
    """Grey (h, w), (h, w, C), (B, h, w) or (B, h, w, C), as (B, h, w, C)."""
    if values.ndim not in (2, 3, 4) or not values.numel():
        raise DepthBoostError(f"Expected a {what} shaped (H, W) or (B, H, W); received {tuple(values.shape)}.")
    return as_batch(values[..., None] if values.ndim == 3 and is_grey_batch(values.shape, image) else values)


def as_masks(mask: Array | None, image: Size) -> list[Tensor]:
    """Masks of any size, as one (1, 1, h, w) in 0..1 for each item. Zeros and ones mean the same in every type."""
    if mask is None:
        return []
    levels = split_greys(as_tensor(mask).cpu(), image, "mask")[..., 0]
    size = Size.of(levels.shape)
    if size.is_transposed(image):
        raise DepthBoostError(f"The mask is {size} but the image is {image}. Transpose or rotate the mask to match.")
    check_levels(levels, "mask")
    values = levels.float()
    check_finite(values, "mask")
    if values.max() > 1:
        values = values / white_level(levels)
    return list(rearrange(values.clamp(0, 1), "item h w -> item 1 1 h w"))


def one_each[T](items: Sequence[T], count: int, what: str) -> Sequence[T]:
    """One item for each image of a batch; a single item serves them all."""
    if len(items) not in (1, count):
        raise DepthBoostError(f"There are {count} images but {len(items)} {what}. Give one, or one for each image.")
    return items if len(items) == count else [items[0]] * count


def to_picture(image: Tensor) -> Tensor:
    """One (H, W, C) image as a picture, on the same device. Alpha is left out."""
    colour = image[..., :3] if image.shape[2] >= 3 else image[..., :1].expand(-1, -1, 3)
    if colour.dtype != torch.uint8:
        colour = _to_eight_bits(colour)
    return colour.contiguous()[None].permute(0, 3, 1, 2)


def _to_eight_bits(colour: Tensor) -> Tensor:
    check_levels(colour, "image")
    converted = torch.empty(colour.shape, dtype=torch.uint8, device=colour.device)
    rows = strip_rows(colour)
    total = 0.0
    negative = 0.0
    for source, target in zip(colour.split(rows), converted.split(rows), strict=True):
        strip = as_unit_floats(source)
        least, most = check_finite(strip, "image")
        if least < FAR_BELOW_BLACK:
            negative += (strip < FAR_BELOW_BLACK).sum().item()
        if most > 1:
            total += strip.sum().item()
        target.copy_((strip * 255).round_().clamp_(0, 255))
    if total > MAX_MEAN * colour.numel():
        raise DepthBoostError("The image is far brighter than white. Give floats in 0..1, uint8 or uint16.")
    if negative > MAX_NEGATIVE_SHARE * colour.numel():
        raise DepthBoostError("The image is far darker than black. Give floats in 0..1: for -1..1, (image + 1) / 2.")
    return converted


class Pictures(Sequence[Tensor]):
    """A batch that converts each image when it is asked for, so that a long clip is never copied whole."""

    def __init__(self, images: Array, transparency: Array | None = None) -> None:
        """`transparency` is a mask, white where the images are transparent, besides any alpha of their own."""
        self.images = as_batch(images)
        self.size = Size(*self.images.shape[1:3])
        masks = as_masks(transparency, self.size)
        self._transparency = one_each(masks, len(self), "transparency masks") if masks else []
        self._home = self.images.device
        self._latest: tuple[int, Tensor, Tensor] | None = None

    def on(self, device: torch.device) -> Pictures:
        """The same batch, converted on `device` if it has room."""
        moved = copy.copy(self)
        moved._home = home_of(self.size, device)
        moved._latest = None
        return moved

    def resident(self, index: int) -> Tensor:
        """The picture where it was converted. Indexing gives it on the CPU, where plans are made."""
        return self._converted(index)[0]

    def _converted(self, index: int) -> tuple[Tensor, Tensor]:
        if self._latest is None or self._latest[0] != index:
            picture = to_picture(self.images[index].to(self._home))
            self._latest = index, picture, picture.cpu()
        return self._latest[1:]

    def __len__(self) -> int:
        return len(self.images)

    def __getitem__(self, index: int) -> Tensor:  # type: ignore[override]
        return self._converted(index)[1]

    def alpha(self, index: int) -> Tensor | None:
        """uint8 (1, 1, H, W), or None if the image is opaque."""
        alpha = None
        if self.images.shape[3] in (2, 4):
            alpha = _to_eight_bits(self.images[index, ..., -1:].cpu())[None, None, ..., 0]
        if self._transparency:
            opacity = 1 - resize(self._transparency[index], self.size)
            alpha = (opacity * (255 if alpha is None else alpha)).round_().byte()
        return alpha if alpha is not None and alpha.min() < OPAQUE else None


def view(picture: Tensor, size: Size, device: torch.device | None = None) -> Tensor:
    """The picture at another size, as float32 in 0..1 on `device`."""
    if picture.is_cpu and Size.of(picture.shape) != size:
        picture = resample(picture, size, "bicubic")
    elif Size.of(picture.shape) != size:
        # Only a CPU resizes eight bits as they are: across and then down, rounding halves up after each.
        for step in (Size(picture.shape[2], size.width), size):
            picture = resample(picture.float(), step, "bicubic")
            picture = picture.add_(0.501).floor_().clamp_(0, 255)
    return picture.to(device).float().div_(255)


def shrunk(picture: Tensor, size: Size) -> Tensor:
    """As `view`, but still a picture."""
    return view(picture, size).mul_(255).round_().byte()


def luma(colour: Tensor) -> Tensor:
    """(N, 3, H, W) to (N, 1, H, W), with Rec. 601 weights."""
    red, green, blue = colour.split(1, 1)
    return (0.299 * red).add_(green, alpha=0.587).add_(blue, alpha=0.114)
