"""Blurring depth slices, each only in the tiles that hold some of it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import torch
import torch.nn.functional as F
from einops import rearrange, repeat
from torch import Tensor

from ..ops import Box, Size
from ..options import Lens
from .aperture import bokeh_kernels
from .parts import HIDDEN_SHARE
from .surfaces import MARGIN, TILE, Surfaces, radius_of

# A slice is blurred on the coarsest grid on which its radius is at most this many cells. Past full HD, fewer are
# enough on the two finest, since a cell is then too small a part of the picture to soften a disc visibly.
MAX_RADIUS = 12
LARGE_MAX_RADII = {1: 4, 2: 6}
FULL_HD = 1920 * 1080
CPU_TILES = 16  # Tiles blurred in one call: few enough to stay in the cache.
GPU_TILES = 1024  # Enough to fill it.


@dataclass(frozen=True)
class Slices:
    """The slices of a whole picture, from far to near, so that every part of it is treated alike."""

    numbers: range
    lens: Lens
    image: Size
    device: torch.device

    @property
    def is_large(self) -> bool:
        return self.image.area > FULL_HD

    def reach(self, cell: int) -> int:
        return LARGE_MAX_RADII.get(cell, MAX_RADIUS) if self.is_large else MAX_RADIUS

    def cell(self, number: int) -> int:
        cell = 1
        while abs(radius_of(number)) > self.reach(cell) * cell:
            cell *= 2
        return cell

    def radius(self, number: int) -> float:
        """In the cells of its own grid."""
        return radius_of(number) / self.cell(number)

    @cached_property
    def kernels(self) -> Tensor:
        middle = torch.zeros(1, 2)
        return torch.cat([self.kernels_at(number, middle) for number in self.numbers]).to(self.device)

    def kernels_at(self, number: int, places: Tensor) -> Tensor:
        """Padded to one size for every slice."""
        kernels = bokeh_kernels(self.lens, self.radius(number), places)
        return F.pad(kernels, [MAX_RADIUS - kernels.shape[1] // 2] * 4)


class Tiles(NamedTuple):
    """Tiles to blur, in the order of their slices: (n, 3) of slice, row and column, here and on the device."""

    on_host: Tensor
    on_device: Tensor

    def counts(self) -> dict[int, int]:
        """How many tiles each slice has, in order."""
        return Counter(self.on_host[:, 0].tolist())


def find_tiles(runs: Sequence[tuple[Surfaces, range]], slices: Slices) -> list[Tiles]:
    """For each run of slices on its grid. The device is waited for only once each way."""
    grids = {grid.cell: grid for grid, _ in runs}
    spans = {cell: [number for grid, run in runs if grid.cell == cell for number in run] for cell in grids}
    found = [grids[cell].occupied(range(span[0], span[-1] + 1), slices.reach(cell)) for cell, span in spans.items()]
    read = torch.cat([each.flatten() for each in found]).cpu().split([each.numel() for each in found])
    flags = {cell: flat.view(each.shape) for cell, flat, each in zip(grids, read, found, strict=True)}
    listed = []
    for grid, run in runs:
        first = run[0] - spans[grid.cell][0]
        listed.append(flags[grid.cell][first : first + len(run)].nonzero() + torch.tensor([run[0], 0, 0]))
    return list(
        map(Tiles, listed, torch.cat(listed).to(slices.device).split([len(each) for each in listed]), strict=True)
    )


def paint(layer: Tensor, grid: Surfaces, chosen: Tiles, slices: Slices, box: Box) -> None:
    """Blurs each tile, and lays it over (1, C, h, w) `layer`. `box` is where the grid lies in the picture."""
    target = rearrange(layer, "1 c (row y) (column x) -> row column c y x", y=TILE, x=TILE)
    count = CPU_TILES if layer.is_cpu else GPU_TILES
    for start in range(0, len(chosen.on_host), count):
        batch = Tiles(*(each[start : start + count] for each in chosen))
        over = _blurred(grid, batch, slices, box)
        lengths = list(batch.counts().values())
        parts = (each.split(lengths) for each in (batch.on_device[:, 1], batch.on_device[:, 2], over, 1 - over[:, -1:]))
        for rows, columns, light, clear in zip(*parts, strict=True):
            target[rows, columns] = light.addcmul_(target[rows, columns], clear)


def _blurred(grid: Surfaces, chosen: Tiles, slices: Slices, box: Box) -> Tensor:
    """A slice's opacity is its share of what is at or behind it, which carries it on behind nearer things."""
    numbers = chosen.on_device[:, 0]
    widest = max(abs(slices.radius(int(chosen.on_host[end, 0]))) for end in (0, -1))
    # A GPU is given few different shapes, since its libraries may plan each anew.
    margin = max(0, math.ceil(widest - 0.5)) if grid.light.is_cpu else slices.reach(grid.cell)
    light, place = (_cut(each, chosen, margin) for each in (grid.light, grid.place))
    ahead = place.sub_(numbers.view(-1, 1, 1, 1, 1))
    behind = (1 - ahead).clamp_(0, 1)
    share = ahead.add_(1).clamp_(0, 1).mul_(behind)
    stack = light.new_empty(len(light), light.shape[2] + 1, *light.shape[3:])
    for target, values, weights in ((stack[:, :-1], light, share), (stack[:, -1:], light[:, :, -1:], behind)):
        torch.mul(values[:, 0], weights[:, 0], out=target).addcmul_(values[:, 1], weights[:, 1])
    if slices.lens.cats_eye and margin:
        blurred = _convolve_by_place(stack, chosen, slices, box, grid.cell)
    else:
        blurred = _convolve(stack, slices.kernels[numbers - slices.numbers[0]])
    # What is hidden must not show through a solid surface.
    total = blurred[:, -1:].mul_(1 - 2 * HIDDEN_SHARE).clamp_(min=blurred[:, -2:-1]).clamp_(min=1e-6)
    return blurred[:, :-1] / total


def _cut(values: Tensor, chosen: Tiles, margin: int) -> Tensor:
    """(tiles, 2, C, h, w). A CPU copies slices several times as fast as it gathers."""
    start = MARGIN - margin
    side = TILE + 2 * margin
    tiles = values[:, :, start:, start:].unfold(2, side, TILE).unfold(3, side, TILE)
    tiles = rearrange(tiles, "part c row column y x -> row column part c y x")
    if values.is_cpu:
        return torch.stack([tiles[row, column] for _, row, column in chosen.on_host.tolist()])
    return tiles[chosen.on_device[:, 1], chosen.on_device[:, 2]]


def _convolve_by_place(stack: Tensor, chosen: Tiles, slices: Slices, box: Box, cell: int) -> Tensor:
    """Blends the blurs of each tile's four corners, so that the shape changes with no seam."""
    rising = (torch.arange(TILE, device=stack.device) + 0.5) / TILE
    origin = torch.tensor([box.top - slices.image.height / 2, box.left - slices.image.width / 2])
    counts = chosen.counts()
    blurred = stack.new_zeros(*stack.shape[:2], TILE, TILE)
    for corner in product((0, 1), repeat=2):
        corners = origin + (chosen.on_host[:, 1:] + torch.tensor(corner)) * TILE * cell
        places = corners.flip(1) * torch.tensor([2, -2]) / math.hypot(*slices.image)
        places /= places.norm(dim=1, keepdim=True).clamp(min=1)
        kernels = list(map(slices.kernels_at, counts, places.split(list(counts.values())), strict=True))
        weight = torch.outer(*(rising if end else 1 - rising for end in corner))
        blurred.addcmul_(_convolve(stack, torch.cat(kernels).to(stack.device)), weight)
    return blurred


def _convolve(tiles: Tensor, kernels: Tensor) -> Tensor:
    """(n, C, h, w) less its margin, each under its own padded kernel."""
    margin = (tiles.shape[2] - TILE) // 2
    if not margin:
        return tiles
    middle = slice(MAX_RADIUS - margin, MAX_RADIUS + margin + 1)
    weight = repeat(kernels[:, middle, middle], "tile y x -> (tile c) 1 y x", c=tiles.shape[1])
    blurred = F.conv2d(rearrange(tiles, "tile c y x -> 1 (tile c) y x"), weight, groups=len(weight))
    return rearrange(blurred, "1 (tile c) y x -> tile c y x", tile=len(tiles))
