"""The paper's section 6: tile, discard and grow, then a double estimate of each patch."""

from collections.abc import Callable

import torch.nn.functional as F
from torch import Tensor

from ..ops import Box, Size
from .plan import Level, Patch
from .resolution import MAX_ENLARGEMENT, Resolution
from .tiling import starts

# The paper says a third, but this overlap is the one that gives the patch counts it reports.
OVERLAP = 0.625
# A patch grows by this share of a tile at a time.
GROWTH = 1 / 24


def choose_levels(density: Tensor, resolution: Resolution, budget: float) -> tuple[Level, ...]:
    image = resolution.context.image
    spec = resolution.spec
    long_side = min(resolution.rx * resolution.adjustment, MAX_ENLARGEMENT * max(image))
    base = image.scaled(long_side / max(image))
    tile = spec.native_size
    if min(base) < tile:
        return ()
    density_of = _integral(density, base)
    threshold = density_of(Box(0, 0, *base))
    tiles = [
        Box(top, left, tile, tile)
        for top in starts(base.height, tile, OVERLAP)
        for left in starts(base.width, tile, OVERLAP)
    ]
    dense = sorted((box for box in tiles if density_of(box) >= threshold > 0), key=density_of, reverse=True)
    inputs = tuple(Size(tile, tile).scaled(factor, spec.multiple) for factor in (1, 2))
    affordable = dense[: max(0, int(budget / sum(map(spec.cost, inputs))))]
    step = max(1, round(tile * GROWTH * resolution.adjustment / 2))
    grown = [_grow(box, step, base, lambda box: density_of(box) >= threshold) for box in affordable]
    # The high estimate of a tile has twice the base's resolution, so keep that much of the photo if it has it.
    canvas = base.scaled(min(2, max(1, max(image) / long_side)))
    largest_first = sorted(grown, key=lambda box: -box.height)
    patches = tuple(Patch(box.mapped(base, canvas), inputs) for box in largest_first)
    return (Level(canvas, patches, ordered=True),) if patches else ()


def _grow(box: Box, step: int, bounds: Size, is_dense: Callable[[Box], bool]) -> Box:
    while True:
        larger = Box(box.top - step, box.left - step, box.height + 2 * step, box.width + 2 * step)
        inside = min(larger.top, larger.left, bounds.height - larger.bottom, bounds.width - larger.right) >= 0
        if not (inside and is_dense(larger)):
            return box
        box = larger


def _integral(density: Tensor, grid: Size) -> Callable[[Box], float]:
    """The mean density of any box on `grid`, from an integral image."""
    sums = F.pad(density[0, 0].cumsum(0).cumsum(1), (1, 0, 1, 0)).tolist()

    def density_of(box: Box) -> float:
        box = box.mapped(grid, Size.of(density.shape))
        total = sums[box.bottom][box.right] - sums[box.top][box.right] - sums[box.bottom][box.left]
        return (total + sums[box.top][box.left]) / box.size.area

    return density_of
