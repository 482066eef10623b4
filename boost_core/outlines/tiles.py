"""Running the outline network in batches of tiles, only where there are steps."""

import math
from itertools import islice

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import TINY, Size, blur, dilate, smoothstep
from .sides import BLOCK, CELL, RULE_CHANNELS, OutlineFinder, rule_of
from .steps import find_steps

# In cells: a tile's side, and how far neighbours overlap, which is about what the network sees around a cell.
TILE = 160
OVERLAP = 32
# An outline may be this many cells from the step that it belongs to.
STEP_REACH = 12
# Tiles in one call: on a CPU few enough to stay in the cache, on a GPU about half a gigabyte.
CPU_BATCH, GPU_BATCH = 1, 16


def find_rule(
    depth: Tensor, colour: Tensor, finder: OutlineFinder, channels: slice, wanted: Tensor | None = None
) -> Tensor:
    """One of the network's rules for a whole map, whose sides are whole cells. Away from steps it does not apply.

    wanted: on the cells, from 0 to 1, the steps that matter.
    """
    cells = Size.of(depth.shape).scaled(1 / CELL)
    steps = find_steps(F.avg_pool2d(depth, CELL), 1)[2]
    near_steps = blur(dilate(steps if wanted is None else steps * wanted, STEP_REACH), 2)
    tile = Size(*(_tile_side(side) for side in cells))
    padded = Size(*(_covering(side, length) for side, length in zip(cells, tile, strict=True)))
    margins = [0, padded.width - cells.width, 0, padded.height - cells.height]
    inputs = F.pad(torch.cat([depth, colour], 1), [CELL * margin for margin in margins], mode="replicate")
    strides = [max(1, side - OVERLAP) for side in tile]
    occupied = F.max_pool2d(F.pad(near_steps, margins), tile, strides)[0, 0].cpu() > 0
    corners = ((row * strides[0], column * strides[1]) for row, column in occupied.nonzero().tolist())

    feather = torch.outer(*(_ramp(side, depth.device) for side in tile))
    total, weight = depth.new_zeros(1, RULE_CHANNELS, *padded), depth.new_zeros(padded)
    while batch := list(islice(corners, CPU_BATCH if depth.is_cpu else GPU_BATCH)):
        tiles = torch.cat([_window(inputs, corner, tile, CELL) for corner in batch])
        for corner, rule in zip(batch, rule_of(finder(tiles[:, :1], tiles[:, 1:]), channels) * feather, strict=True):
            _window(total, corner, tile).add_(rule)
            _window(weight, corner, tile).add_(feather)
    rule = _window(total.div_(weight + TINY), (0, 0), cells)
    rule[:, 2:3] *= near_steps
    return rule


def _tile_side(cells: int) -> int:
    """The least that covers this length with as few tiles as the largest would need."""
    count = max(1, math.ceil((cells - OVERLAP) / (TILE - OVERLAP)))
    return math.ceil((OVERLAP + (cells - OVERLAP) / count) / BLOCK) * BLOCK


def _covering(cells: int, tile: int) -> int:
    return tile if cells <= tile else cells + (tile - cells) % (tile - OVERLAP)


def _ramp(side: int, device: torch.device) -> Tensor:
    position = torch.arange(side, device=device) + 0.5
    return smoothstep(position.minimum(side - position), 0, OVERLAP).square()


def _window(values: Tensor, corner: tuple[int, int], tile: Size, scale: int = 1) -> Tensor:
    return values.narrow(-2, scale * corner[0], scale * tile.height).narrow(-1, scale * corner[1], scale * tile.width)
