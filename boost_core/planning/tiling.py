"""Covering an image with native-size crops. Zoom 1 is the scale of the whole view."""

import math

from ..ops import Box, Size
from ..spec import BackendSpec
from .plan import Level, Patch
from .resolution import MAX_ENLARGEMENT

# The whole view has the native size as its short side, up to this many native areas; a panorama's is then shorter.
MAX_WHOLE_AREA = 2.5
# Past this many native sizes, the long side of a sliver is squashed instead.
MAX_WHOLE_LENGTH = 4
# Crops are least reliable at their rims, and overlaps average out their errors.
MIN_OVERLAP = 0.25
# A level's crossover is the first, plus the second over its zoom. More lets wide crops bend a sky towards its beams.
CROSSOVERS = (0.1, 0.07)


def unit_scale(image: Size, spec: BackendSpec) -> float:
    """Network pixels for each image pixel at zoom 1."""
    return spec.native_size * min(1 / min(image), math.sqrt(MAX_WHOLE_AREA / image.area))


def zoom_of(long_side: float, image: Size, spec: BackendSpec) -> float:
    return long_side / (max(image) * unit_scale(image, spec))


def max_zoom(image: Size, spec: BackendSpec) -> float:
    return MAX_ENLARGEMENT / unit_scale(image, spec)


def whole_view(image: Size, spec: BackendSpec) -> Level:
    size = image.scaled(unit_scale(image, spec), spec.multiple)
    limit = MAX_WHOLE_LENGTH * _crop_side(spec)
    return Level.whole(Size(min(size.height, limit), min(size.width, limit)))


def cover(image: Size, spec: BackendSpec, zoom: float) -> Level:
    """Crops in rows. Alternate ones are mirrored, so that each overlap averages two different estimates at no cost."""
    side = _crop_side(spec)
    scaled = image.scaled(zoom * unit_scale(image, spec))
    canvas = Size(
        *(length if length > side else math.ceil(length / spec.multiple) * spec.multiple for length in scaled)
    )
    crop = Size(min(side, canvas.height), min(side, canvas.width))
    patches = tuple(
        Patch(Box(top, left, *crop), (crop,), mirrored=(row + column) % 2 == 0)
        for row, top in enumerate(starts(canvas.height, crop.height, MIN_OVERLAP))
        for column, left in enumerate(starts(canvas.width, crop.width, MIN_OVERLAP))
    )
    # Wide crops see enough of the scene to improve its layout; narrow ones are only good for detail.
    return Level(canvas, patches, crossover=CROSSOVERS[0] + CROSSOVERS[1] / zoom)


def starts(length: int, side: int, overlap: float) -> list[int]:
    """The fewest evenly spaced offsets that reach both ends with at least this overlap."""
    gaps = math.ceil((length - side) / (side * (1 - overlap)))
    return [round(index * (length - side) / max(gaps, 1)) for index in range(max(gaps, 0) + 1)]


def _crop_side(spec: BackendSpec) -> int:
    return round(spec.native_size / spec.multiple) * spec.multiple
