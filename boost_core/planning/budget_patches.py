"""The default patches: native-size crops where the context is, as fine as the budget can cover."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from ..ops import Size
from .plan import Level
from .resolution import Resolution
from .tiling import cover, max_zoom, zoom_of

# Zooms are tried in steps of this ratio.
ZOOM_STEP = 1.03
# Between successive levels: a smaller step repeats the last level, and after a larger one a crop has too little
# in common with its base to be matched to it.
LEVEL_RATIOS = (1.25, 2.4)
# A crop whose edges are sparser than this share of the image's mean has nothing to add.
MIN_RELATIVE_DENSITY = 0.1
# Nor has one below this mean gradient: about one faint line across it.
MIN_DENSITY = 0.0005


def choose_levels(density: Tensor, resolution: Resolution, base: Level, budget: float) -> tuple[Level, ...]:
    """Picks the finest zoom by how much blur it removes, summed over the context that the budget covers."""
    image = resolution.context.image
    spec = resolution.spec
    coarse = zoom_of(max(base.canvas), image, spec)
    limit = min(zoom_of(resolution.rx * resolution.adjustment, image, spec), max_zoom(image, spec))
    closest, furthest = LEVEL_RATIOS

    def ladder(finest: float, count: int) -> tuple[float, tuple[Level, ...]]:
        gain = 0.0
        levels = []
        left = budget
        previous = coarse
        for step in range(1, count + 1):
            zoom = coarse * (finest / coarse) ** (step / count)
            level, covered = _richest(cover(image, spec, zoom), density, resolution, left)
            gain += covered * (1 / previous - 1 / zoom)
            left = left - level.cost(spec)
            previous = zoom
            levels += [level] if level.patches else []
        return gain, tuple(levels)

    steps = math.floor(math.log(max(limit / (coarse * closest), 1e-9), ZOOM_STEP)) + 1
    zooms = [limit / ZOOM_STEP**step for step in range(steps)] if budget > 0 else []
    counts = {zoom: math.ceil(math.log(zoom / coarse, furthest)) for zoom in zooms}
    if not counts:
        return ()
    finest = max(zooms, key=lambda zoom: ladder(zoom, counts[zoom])[0])
    gain, levels = ladder(finest, counts[finest])
    # What is left of the budget buys levels in between: more estimates of the same place average out errors.
    for count in range(counts[finest] + 1, math.floor(math.log(finest / coarse, closest)) + 1):
        denser_gain, denser = ladder(finest, count)
        if denser_gain >= 0.99 * gain:
            levels = denser
    return levels


def _richest(level: Level, density: Tensor, resolution: Resolution, budget: float) -> tuple[Level, float]:
    """The level's crops with the most edges that the budget pays for, and their share of all edges."""
    tops = sorted({patch.box.top for patch in level.patches})
    lefts = sorted({patch.box.left for patch in level.patches})
    crop = level.patches[0].box.size
    cells = Size.of(density.shape)
    rows = _nearest(tops, crop.height, level.canvas.height, cells.height)
    columns = _nearest(lefts, crop.width, level.canvas.width, cells.width)
    mass = (rows @ density[0, 0] @ columns.T).flatten()
    area = torch.outer(rows.sum(1), columns.sum(1)).flatten()
    worthwhile = mass > area * max(MIN_RELATIVE_DENSITY * density.mean().item(), MIN_DENSITY)
    count = min(int(worthwhile.sum()), max(0, math.floor(budget / resolution.spec.cost(crop) + 1e-9)))
    chosen = (mass * worthwhile).argsort(descending=True, stable=True)[:count].sort().values
    patches = tuple(level.patches[index] for index in chosen.tolist())
    return replace(level, patches=patches), (mass[chosen].sum() / mass.sum().clamp(min=1e-9)).item()


def _nearest(offsets: list[int], side: int, length: int, cells: int) -> Tensor:
    """(crops, cells): 1 where that crop's centre is the closest to the cell."""
    positions = (torch.arange(cells) + 0.5) * length / cells
    distances = (positions - (torch.tensor(offsets)[:, None] + side / 2)).abs()
    return (distances.argmin(0) == torch.arange(len(offsets))[:, None]).float()
