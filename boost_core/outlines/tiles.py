"""Running the outline network in batches of tiles, only where there are steps."""

import math
from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import TINY, Size, blur, cell_means, dilate, resize, smoothstep
from .sides import BLOCK, CELL, CLASSIFIER_CHANNELS, ON_OUTLINE, OutlineFinder, classifier_of
from .steps import find_steps

# In cells: a tile's side, and how far neighbours overlap, which is about what the network sees around a cell.
TILE = 360
OVERLAP = 32
# An outline may be this many cells from the step that it belongs to.
STEP_REACH = 12
# A CPU leaves out a tile that would count for no more than this anywhere.
LEAST_SHARE = 0.15
# A CPU takes one tile at a time. This many cover any photo, in about a gigabyte.
GPU_BATCH = 6


def find_classifier(
    depth: Tensor,
    colour: Tensor,
    finder: OutlineFinder,
    channels: slice,
    coarse: bool = False,
    where: Tensor | None = None,
) -> Tensor:
    """One of the network's classifiers for a map whose sides are whole cells. Away from steps it does not apply.

    coarse: as the finder takes it. where: from 0 to 1, at any size, how far it may apply.
    """
    cells = Size.of(depth.shape).scaled(1 / CELL)
    wanted = near_steps(cell_means(depth, CELL))
    if where is not None:
        wanted *= resize(where, cells)
    tile = Size(*(_tile_side(side) for side in cells))
    padded = Size(*(_covering(side, length) for side, length in zip(cells, tile, strict=True)))
    margins = [0, padded.width - cells.width, 0, padded.height - cells.height]
    inputs = F.pad(torch.cat([depth, colour], 1), [CELL * margin for margin in margins], mode="replicate")
    strides = Size(*(max(1, side - OVERLAP) for side in tile))
    tiles = _tiles(inputs, tile, strides, CELL)
    feather = _feather(tile, depth.device)

    def weighed(batch: Tensor) -> Tensor:
        """With its weight as the last channel."""
        answer = finder(batch[:, :1], batch[:, 1:], coarse)
        return F.pad(classifier_of(answer, channels), (0, 0, 0, 0, 0, 1), value=1).mul_(feather)

    if depth.is_cpu:
        total = depth.new_zeros(1, CLASSIFIER_CHANNELS + 1, *padded)
        overlaps = F.fold(
            feather.reshape(1, -1, 1).expand(-1, -1, tiles.shape[:2].numel()), padded, tile, stride=strides
        )
        shares = _tiles(F.pad(wanted, margins) / overlaps, tile, strides) * feather
        for row, column in (shares.amax((2, 3, 4)) > LEAST_SHARE).nonzero().tolist():
            _tiles(total, tile, strides)[row, column].add_(weighed(tiles[row, column][None])[0])
    else:
        # A GPU does every tile sooner than it could say which are needed.
        classifiers = torch.cat([weighed(batch) for batch in tiles.flatten(0, 1).split(GPU_BATCH)])
        total = F.fold(classifiers.flatten(1).T[None], padded, tile, stride=strides)
    total = total[..., : cells.height, : cells.width]
    classifier = total[:, :-1] / (total[:, -1:] + TINY)
    classifier[:, ON_OUTLINE].mul_(wanted)
    return classifier


def near_steps(depth: Tensor) -> Tensor:
    """From 0 to 1, for a map of cells that spans about 0..1."""
    return blur(dilate(find_steps(depth, 1)[2], STEP_REACH), 2)


def _tile_side(cells: int) -> int:
    """The least that covers this length with as few tiles as the largest would need."""
    count = max(1, math.ceil((cells - OVERLAP) / (TILE - OVERLAP)))
    return math.ceil((OVERLAP + (cells - OVERLAP) / count) / BLOCK) * BLOCK


def _covering(cells: int, tile: int) -> int:
    return tile if cells <= tile else cells + (tile - cells) % (tile - OVERLAP)


def _tiles(values: Tensor, tile: Size, strides: Size, scale: int = 1) -> Tensor:
    """(rows, columns, C, h, w), as a view."""
    for axis, side, stride in zip((2, 3), tile, strides, strict=True):
        values = values.unfold(axis, scale * side, scale * stride)
    return values[0].movedim(0, 2)


def _feather(tile: Size, device: torch.device) -> Tensor:
    return torch.outer(*(_ramp(side, device) for side in tile))


@lru_cache(maxsize=32)
def _ramp(side: int, device: torch.device) -> Tensor:
    position = torch.arange(0.5, side, device=device)
    return smoothstep(position.minimum(side - position), 0, OVERLAP).square()
