"""Running a local operator on a large image a few rows at a time.

On a CPU, each full-size temporary is fresh memory that the system must map and clear, which costs several times
the arithmetic. A strip's temporaries are reused, and stay in the cache.
"""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor

from .geometry import Box, Size

STRIP_VALUES = 1 << 20
GPU_STRIP_VALUES = 1 << 26
# A picture of up to this many pixels is kept whole on the device. A larger one is sent a part at a time.
RESIDENT_PIXELS = 32_000_000


def home_of(image: Size, device: torch.device) -> torch.device:
    """Where a whole picture and its maps are kept, while `device` works on them."""
    return device if image.area <= RESIDENT_PIXELS else torch.device("cpu")


def strip_rows(values: Tensor, factor: int = 1) -> int:
    """The rows in a strip of `values`, divided by `factor`. A GPU takes all at once."""
    return max(1, STRIP_VALUES // (values[0].numel() * factor)) if values.is_cpu else len(values)


def in_strips(operator: Callable[..., Tensor], values: Tensor, *others: Tensor, axis: int, margin: int = 0) -> Tensor:
    """`operator` keeps the shape and type of `values`, and looks at most `margin` rows away along `axis`."""
    length = values.shape[axis]
    rows = max(8 * margin, strip_rows(values.movedim(axis, 0)))
    if rows >= length:
        return operator(values, *others)
    result = torch.empty_like(values)
    for start in range(0, length, rows):
        first = max(0, start - margin)
        count = min(rows, length - start)
        parts = (whole.narrow(axis, first, min(length, start + rows + margin) - first) for whole in (values, *others))
        result.narrow(axis, start, count).copy_(operator(*parts).narrow(axis, start - first, count))
    return result


def in_tiles(operator: Callable[..., Tensor], *maps: Tensor, margin: int) -> Tensor:
    """As `in_strips` along both axes of (N, C, H, W), for an operator that has nothing to do in most places."""
    return in_strips(partial(in_strips, operator, axis=3, margin=margin), *maps, axis=2, margin=margin)


def tiles_of(size: Size, channels: int, device: torch.device) -> list[Box]:
    """Squares, where more of them than of strips can be skipped. A GPU skips nothing, and gets strips."""
    if device.type != "cpu":
        return strips_of(size, channels, device)
    side = math.isqrt(STRIP_VALUES // channels)
    corners = product(range(0, size.height, side), range(0, size.width, side))
    return [Box(top, left, min(side, size.height - top), min(side, size.width - left)) for top, left in corners]


def strips_of(size: Size, channels: int, device: torch.device) -> list[Box]:
    rows = max(1, (STRIP_VALUES if device.type == "cpu" else GPU_STRIP_VALUES) // (channels * size.width))
    return [Box(top, 0, min(rows, size.height - top), size.width) for top in range(0, size.height, rows)]


def resized_part(source: Tensor, size: Size, box: Box) -> Tensor:
    """The `box` of (N, C, h, w) enlarged bilinearly to `size`. Across comes first, while there are few rows."""
    down, across = (
        _Taps.of(*each, source.device) for each in zip(source.shape[2:], size, box[:2], box.size, strict=True)
    )
    part = source[..., down.used, across.used]
    # Along the last axis, gathering is twice as fast as selecting.
    before, after = (part.gather(3, each.expand(*part.shape[:3], -1)) for each in (across.before, across.after))
    part = before.lerp_(after, across.share)
    return part.index_select(2, down.before).lerp_(part.index_select(2, down.after), down.share[:, None])


class _Taps(NamedTuple):
    """Along one axis: the source's cells that are used, and each pixel's two among them, with the second's share."""

    used: slice
    before: Tensor
    after: Tensor
    share: Tensor

    @staticmethod
    @lru_cache(maxsize=64)
    @torch.inference_mode(False)
    def of(cells: int, side: int, start: int, count: int, device: torch.device) -> _Taps:
        step = cells / side
        first = (start + 0.5) * step - 0.5
        used = slice(max(0, math.floor(first)), min(cells, math.ceil(first + (count - 1) * step) + 1))
        places = torch.arange(count, device=device) * step + (first - used.start)
        places.clamp_(0, used.stop - used.start - 1)
        return _Taps(used, places.floor().long(), places.ceil().long(), places.frac())


def sampled(values: Tensor, size: Size) -> Tensor:
    """Single pixels of (N, C, H, W) of any type, evenly spread."""
    rows, columns = (
        torch.arange(1, 2 * side, 2, device=values.device) * whole // (2 * side)
        for whole, side in zip(values.shape[2:], size, strict=True)
    )
    return picked(values, rows, columns)


def picked(values: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """These rows and columns of (N, C, H, W). An older torch cannot index sixteen bits without a sign."""
    bits = values.view(torch.int16) if values.dtype == torch.uint16 else values
    return bits[:, :, rows][..., columns].view(values.dtype)
