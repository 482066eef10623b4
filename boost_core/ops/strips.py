"""Running a local operator on a large image a few rows at a time.

On a CPU, each full-size temporary is fresh memory that the system must map and clear, which costs several times
the arithmetic. A strip's temporaries are reused, and stay in the cache.
"""

from collections.abc import Callable, Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from .geometry import Size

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
        first, count = max(0, start - margin), min(rows, length - start)
        parts = (whole.narrow(axis, first, min(length, start + rows + margin) - first) for whole in (values, *others))
        result.narrow(axis, start, count).copy_(operator(*parts).narrow(axis, start - first, count))
    return result


def resized_strips(source: Tensor, size: Size) -> Iterator[tuple[slice, Tensor]]:
    """(1, C, h, w) enlarged bilinearly by any factor, as the rows that each strip is for. A GPU takes a few strips."""
    height = source.shape[2]
    places = ((torch.arange(size.height, device=source.device) + 0.5) * height / size.height - 0.5).clamp(0, height - 1)
    values = STRIP_VALUES if source.is_cpu else GPU_STRIP_VALUES
    count = max(1, values // (source.shape[1] * size.width))
    for number, place in enumerate(places.split(count)):
        above, below = (source.index_select(2, rows.long()) for rows in (place.floor(), place.ceil()))
        narrow = above.lerp(below, place.frac()[:, None])
        strip = F.interpolate(narrow, (len(place), size.width), mode="bilinear")
        yield slice(number * count, number * count + len(place)), strip
