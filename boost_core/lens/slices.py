"""Blurring one depth slice, only in the tiles that hold some of it."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import torch
import torch.nn.functional as F
from einops import rearrange, repeat
from torch import Tensor

from ..ops import TINY, Box, Size, strip_rows
from .aperture import Aperture

TILE = 64
# A slice is blurred on the coarsest grid on which its radius is at most this many cells. Past full HD the
# second is enough, since a cell is then too small a part of the picture to soften a disc visibly.
MAX_RADIUS, LARGE_MAX_RADIUS = 12, 6
FULL_HD = 1920 * 1080
# Tiles blurred in one call: on a CPU few enough to stay in the cache, on a GPU enough to fill it.
CPU_TILES, GPU_TILES = 32, 1024


def _in_whole_tiles(size: Size) -> Size:
    return Size(*(side + -side % TILE for side in size))


@dataclass(frozen=True)
class Surfaces:
    """The picture on a grid of `cell` pixels. A cell keeps its near and its far part apart, so neither bleeds.

    padded: (parts, h, w, channels) with a margin around whole tiles, premultiplied by coverage, the last channel.
        The margin has no coverage, so that blur at the picture's border averages only what is inside.
    radius: (parts, h, w, 1), the signed blur radius in full-size pixels.
    radii: those of the slices, from far to near.
    box, image: the part of the picture that this is, and the whole picture's size.
    """

    padded: Tensor
    radius: Tensor
    radii: list[float]
    box: Box
    image: Size
    cell: int = 1

    @classmethod
    def empty(
        cls, channels: int, radius: Tensor, radii: list[float], box: Box, image: Size, cell: int = 1
    ) -> "Surfaces":
        sides = (side + 2 * MAX_RADIUS for side in _in_whole_tiles(Size(*radius.shape[1:3])))
        return cls(radius.new_zeros(len(radius), *sides, channels), radius, radii, box, image, cell)

    @property
    def values(self) -> Tensor:
        return self.padded.narrow(1, MAX_RADIUS, self.size.height).narrow(2, MAX_RADIUS, self.size.width)

    @property
    def size(self) -> Size:
        return Size(*self.radius.shape[1:3])

    @property
    def tile_margins(self) -> tuple[int, int, int, int]:
        return 0, -self.size.width % TILE, 0, -self.size.height % TILE

    @cached_property
    def coarser(self) -> "Surfaces":
        height, width = (-(-side // 2) for side in self.size)
        coarse = Surfaces.empty(
            self.padded.shape[3],
            self.radius.new_empty(2, height, width, 1),
            self.radii,
            self.box,
            self.image,
            2 * self.cell,
        )
        rows = strip_rows(self.padded[0], 2)
        for top in range(0, height, rows):
            count = min(rows, height - top)
            window = (
                slice(MAX_RADIUS + 2 * top, MAX_RADIUS + 2 * (top + count)),
                slice(MAX_RADIUS, MAX_RADIUS + 2 * width),
            )
            values, radii = (
                rearrange(source[:, window[0], window[1]], "part (h y) (w x) c -> (part y x) h w c", y=2, x=2)
                for source in (self.padded, self._padded_radius)
            )
            coverage = values[..., -1:]
            covered_radii = radii * coverage
            near = radii * coverage.sum(0) > covered_radii.sum(0)
            parts, sums = (
                torch.stack([(each * ~near).sum(0), (each * near).sum(0)]) for each in (values, covered_radii)
            )
            means = sums / (parts[..., -1:] + TINY)
            coarse.values[:, top : top + count] = parts
            # An empty part takes the other's radius, so that it adds no slice to its tile.
            coarse.radius[:, top : top + count] = torch.where(parts[..., -1:] > 0, means, means.flip(0))
        return coarse

    def for_radius(self, radius: float) -> "Surfaces":
        limit = MAX_RADIUS if self.image.area <= FULL_HD or self.cell > 2 else LARGE_MAX_RADIUS
        return self if abs(radius) <= limit * self.cell else self.coarser.for_radius(radius)

    def blank(self) -> Tensor:
        """An empty layer, (h, w, channels), rounded up to whole tiles."""
        return self.values.new_zeros(*_in_whole_tiles(self.size), self.values.shape[3])

    @cached_property
    def _padded_radius(self) -> Tensor:
        margins = tuple(MAX_RADIUS + margin for margin in self.tile_margins)
        return F.pad(self.radius[..., 0], margins, mode="replicate")[..., None]

    @cached_property
    def _occupied(self) -> Tensor:
        """(slices, rows, columns) on the CPU: whether a tile or its margin has a radius next to that slice's."""
        radius = self._padded_radius[..., 0]
        gaps = torch.bucketize(radius, radius.new_tensor(self.radii), out_int32=True)
        # Both the tile and its margin are whole numbers of blocks.
        block = 4
        rows, columns = (torch.arange(side, device=radius.device) // block for side in radius.shape[1:])
        found = torch.zeros(
            len(self.radii) + 1, len(rows) // block, len(columns) // block, dtype=torch.bool, device=radius.device
        )
        found[gaps, rows[:, None], columns] = True
        side, step = (TILE + 2 * MAX_RADIUS) // block, TILE // block
        tiles = found.unfold(1, side, step).any(-1).unfold(2, side, step).any(-1).cpu()
        return tiles[:-1] | tiles[1:]

    def paint(self, layer: Tensor, number: int, aperture: Aperture, padded: Tensor) -> None:
        """Blurs one slice of `padded`, which is ours or stands in for it, and lays it over `layer`.

        Its opacity is its share of what is at or behind it, which carries it on behind nearer things.
        """
        before, at, after = self.radii[number - 1 : number + 2]
        tiles = self._occupied[number].nonzero()
        if not len(tiles):
            return
        kernel = aperture.kernels(at / self.cell, torch.zeros(1, 2)).to(layer.device)
        margin = kernel.shape[1] // 2
        side, start = TILE + 2 * margin, MAX_RADIUS - margin
        values, radius = (
            rearrange(
                source[:, start:, start:].unfold(1, side, TILE).unfold(2, side, TILE),
                "part row column c y x -> row column part y x c",
            )
            for source in (padded, self._padded_radius)
        )
        target = rearrange(layer, "(row y) (column x) c -> row column y x c", y=TILE, x=TILE)
        for chunk in tiles.split(CPU_TILES if layer.is_cpu else GPU_TILES):
            index = chunk.to(layer.device).unbind(1)
            part, part_radius = values[index], radius[index]
            behind = ((after - part_radius) / (after - at)).clamp_(0, 1)
            share = ((part_radius - before) / (at - before)).clamp_(0, 1).mul_(behind)
            stack = torch.cat([part * share, part[..., -1:] * behind], 4)
            stack = stack[:, 0] if stack.shape[1] == 1 else stack[:, 0] + stack[:, 1]
            varies = aperture.cats_eye and margin
            blurred = self._convolve_by_place(stack, chunk, at, aperture) if varies else _convolve(stack, kernel)
            over = blurred[..., :-1] / blurred[..., -1:].clamp(min=1e-6)
            target[index] = over.addcmul_(target[index], 1 - over[..., -1:])

    def _convolve_by_place(self, stack: Tensor, tiles: Tensor, radius: float, aperture: Aperture) -> Tensor:
        """Blends the blurs of each tile's four corners, so that the shape changes with no seam."""
        rising = (torch.arange(TILE, device=stack.device) + 0.5) / TILE
        origin = torch.tensor([self.box.top - self.image.height / 2, self.box.left - self.image.width / 2])
        blurred = stack.new_zeros(len(stack), TILE, TILE, stack.shape[3])
        for corner in product((0, 1), repeat=2):
            down, across = (origin + (tiles + torch.tensor(corner)) * TILE * self.cell).T / math.hypot(*self.image) * 2
            places = torch.stack([across, -down], 1)
            places /= places.norm(dim=1, keepdim=True).clamp(min=1)
            weight = torch.outer(*(rising if end else 1 - rising for end in corner))[..., None]
            blurred.addcmul_(_convolve(stack, aperture.kernels(radius / self.cell, places).to(stack.device)), weight)
        return blurred


def _convolve(tiles: Tensor, kernels: Tensor) -> Tensor:
    """(n, h, w, c), less the margin of its one kernel or n. Tiles become channels, which a CPU vectorises over."""
    if kernels.shape[1] == 1:
        return tiles
    count, channels = len(tiles), tiles.shape[3]
    # In two steps, so that channels stay last in memory.
    wide = rearrange(rearrange(tiles, "tile y x c -> 1 y x (tile c)"), "1 y x wide -> 1 wide y x")
    weight = repeat(kernels.expand(count, -1, -1), "tile y x -> (tile c) 1 y x", c=channels).contiguous()
    blurred = F.conv2d(wide, weight, groups=count * channels)
    return rearrange(blurred, "1 (tile c) y x -> tile y x c", tile=count)
