"""The picture as near and far surfaces, on grids from fine to coarse; and the depth slices in each of their tiles."""

import math
from dataclasses import dataclass
from itertools import product

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import TINY, Size

# Slices are blurred in tiles of this many cells a side. A grid has a margin for the widest blur around it.
TILE = 64
MARGIN = 16
# What a tile holds is noted in blocks, of which both are a whole number.
BLOCK = 8
# Slices are a pixel of radius apart, or this share of their radius if that is more. Pixels blend the two nearest.
SLICE_RATIO = 0.1
EVEN_SLICES = round(1 / SLICE_RATIO)


def place_of(radius: Tensor) -> Tensor:
    """A signed blur radius as a place among the slices: slice 0 is the focus, and positive ones lie in front of it."""
    even = radius.clamp(-EVEN_SLICES, EVEN_SLICES)
    octaves = radius.abs().div_(EVEN_SLICES).clamp_(min=1).log_()
    return even.addcmul_(even, octaves, value=1 / (EVEN_SLICES * math.log1p(SLICE_RATIO)))


def radius_of(number: int) -> float:
    even = max(-EVEN_SLICES, min(EVEN_SLICES, number))
    return even * (1 + SLICE_RATIO) ** abs(number - even)


def in_whole_tiles(size: Size) -> Size:
    return Size(*(side + -side % TILE for side in size))


@dataclass(frozen=True)
class Surfaces:
    """The picture on a grid of `cell` pixels. A cell keeps its near and its far part apart, so neither bleeds.

    light: (parts, channels, h, w), premultiplied by coverage, the last channel. place: (parts, 1, h, w).
    Both have a margin around whole tiles, of which `size` is picture. The rest has no coverage, so that blur at the
    picture's border averages only what is inside.
    """

    light: Tensor
    place: Tensor
    size: Size
    cell: int = 1

    @staticmethod
    def of(light: Tensor, place: Tensor, cell: int = 1) -> Surfaces:
        size = Size.of(light.shape)
        margins = MARGIN, MARGIN + -size.width % TILE, MARGIN, MARGIN + -size.height % TILE
        return Surfaces(F.pad(light, margins), F.pad(place, margins, mode="replicate"), size, cell)

    def coarser(self) -> Surfaces:
        """What is nearer than a cell's mean becomes its near part, and the rest its far part."""
        height, width = (side + side % 2 for side in self.size)
        light, place = (each.narrow(2, MARGIN, height).narrow(3, MARGIN, width) for each in (self.light, self.place))
        covered = place * light[:, -1:]
        whole = [_pooled(each, place.new_ones(()).expand_as(place)) for each in (light, covered)]
        mean = (whole[1] / (whole[0][:, -1:] + TINY)).repeat_interleave(2, 3)
        is_near = (place.unflatten(2, (-1, 2)) - mean[:, :, :, None]).flatten(2, 3).gt_(0)
        near = [_pooled(each, is_near) for each in (light, covered)]
        parts, sums = (torch.cat([total - part, part]) for total, part in zip(whole, near, strict=True))
        cover = parts[:, -1:]
        # An empty part takes the other's place, so that it adds no slice to its tile.
        return Surfaces.of(parts, torch.where(cover > 1e-4, sums / cover, mean[..., ::2]), 2 * self.cell)

    def occupied(self, numbers: range, reach: int) -> Tensor:
        """(slices, rows, columns): whether each tile has some of each slice within `reach` cells."""
        blocks = Size(*(side // BLOCK for side in self.place.shape[2:]))
        # Slices are even and the gaps between them odd. Both ends collect all that lies beyond.
        place = self.place.clamp(numbers[0] - 1, numbers[-1] + 1)
        halves = place.floor().add_(place.ceil_()).long().view(-1, blocks.height, BLOCK, self.place.shape[3])
        found = torch.zeros(*blocks, 2 * len(numbers) + 3, dtype=torch.bool, device=halves.device)
        starts = torch.arange(blocks.area, device=halves.device).mul_(found.shape[2]).sub_(2 * numbers[0] - 2)
        halves += starts.view(blocks.height, 1, blocks.width).repeat_interleave(BLOCK, 2)
        found.view(-1).scatter_(0, halves.flatten(), True)
        around = math.ceil(reach / BLOCK)
        start = MARGIN // BLOCK - around
        side = TILE // BLOCK + 2 * around
        step = TILE // BLOCK
        windows = found[start:, start:, 1:-1].unfold(0, side, step).amax(3).unfold(1, side, step).amax(3)
        return windows.unfold(2, 3, 2).any(3).movedim(2, 0)


def _pooled(values: Tensor, weights: Tensor) -> Tensor:
    """The weighted sum over both parts of each square of four cells. A CPU is spared any product at full size."""
    if not values.is_cpu:
        return (values * weights).unfold(2, 2, 2).unfold(3, 2, 2).sum((0, 4, 5))[None]
    rows = torch.zeros_like(values[:1, :, ::2])
    for part, row in product((0, 1), repeat=2):
        rows.addcmul_(values[part, :, row::2], weights[part, :, row::2])
    return rows[..., ::2] + rows[..., 1::2]
