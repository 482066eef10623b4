"""One view of a scene's sheets.

The solid sheet's depth is thrown forwards, the nearest winning, and its colour is then fetched backwards, so it stays
sharp. The fringe is thrown forwards whole, since two of its pixels may land on one place and both show.
"""

import math
from collections.abc import Iterable

import torch
import torch.nn.functional as F
from torch import Tensor

from ..layers import Scene
from ..ops import TINY, Box, dilate, erode, sampled
from .pose import Pose, places_of
from .sheets import ABSENT, LEAST_STEP, sheets_of

# The backing's depth is smooth, so it is followed on a grid of this long side, in this many rounds.
BACKING_SIDE = 480
BACKING_ROUNDS = 2
# What is uncovered is widened by this share of the long side, for an inpainter to blend in.
UNCOVERED_MARGIN = 0.003
# A CPU samples up to this many strips side by side, since torch shares out only a batch among its threads.
CPU_STRIPS = 8


class Viewer:
    """plate: as `sheets_of` takes it. frame: the part of each view that is wanted; by default all."""

    @torch.no_grad()
    def __init__(self, scene: Scene, plate: Tensor | None = None, frame: Box | None = None) -> None:
        self._size = size = scene.size
        self._frame = frame or Box(0, 0, *size)
        self._solid, fringe, backing, self._is_guessed = sheets_of(scene, plate)
        self._backing = backing.light
        self._places = places_of(size, scene.device)
        grid = size.within(BACKING_SIDE)
        self._backing_depth = sampled(backing.depth, grid)
        self._grid_places = sampled(self._places[None], grid)[0]
        chosen = (fringe.depth != ABSENT).flatten().nonzero()[:, 0]
        self._fringe, self._fringe_depth = (each[0].flatten(1)[:, chosen] for each in fringe)
        self._fringe_places = self._places.flatten(1)[:, chosen]
        self._opaque_depth = self._fringe_depth.masked_fill(self._fringe[-1:] < 0.5, ABSENT)[0]
        # Buffers have a margin of two pixels, which takes all that leaves the picture.
        self._stride = size.width + 4
        self._cells = self._stride * (size.height + 4)
        numbers = [(size.width + 3) / 2, (size.height + 3) / 2, size.width + 2, size.height + 2, 0, 0]
        self._centre, self._last, self._first = torch.tensor(numbers).to(scene.device).view(3, 2, 1)
        self._per_pixel = torch.tensor([2 / size.width, 2 / size.height]).to(scene.device).view(2, 1, 1)
        self._corners = torch.tensor([0, 1, self._stride, self._stride + 1]).to(scene.device)[:, None]

    def light(self, pose: Pose) -> Tensor:
        """(1, C, h, w), linear and premultiplied by any alpha."""
        nearest = self._nearest(pose)
        sources, is_torn = self._sources(pose, nearest)
        sources.mul_(self._per_pixel)
        solid = _sampled(self._solid.light, sources, "bicubic")
        light = torch.where(is_torn, _sampled(self._backing, sources, "bilinear"), solid)
        colour, coverage = self._thrown_fringe(pose, nearest).tensor_split([-1], 1)
        return colour.addcmul(light, 1 - coverage)

    def uncovered(self, poses: Iterable[Pose]) -> Tensor:
        """(1, 1, H, W) of the scene: 1 where any of these views shows something that the photo hides."""
        shown = self._places.new_zeros(self._cells)
        for pose in poses:
            if not pose.is_still:
                sources, is_torn = self._sources(pose, self._nearest(pose))
                torn = sources.flatten(1)[:, is_torn.flatten()]
                shown.index_fill_(0, self._cells_at(self._in_buffer(torn).add_(0.5)), 1)
        margin = max(2, round(UNCOVERED_MARGIN * max(self._size)))
        return dilate(dilate(self._inside(shown[None]), margin) * self._is_guessed, margin)

    def _nearest(self, pose: Pose) -> Tensor:
        """The solid sheet's depth, in a buffer."""
        depth = self._solid.depth.reshape(1, -1)
        cells = self._cells_at(self._in_buffer(pose.moved(self._places.flatten(1), depth)).add_(0.5))
        return depth.new_full((self._cells,), ABSENT).scatter_reduce_(0, cells, depth[0], "amax")

    def _sources(self, pose: Pose, nearest: Tensor) -> tuple[Tensor, Tensor]:
        """Where in the photo each pixel comes from, and whether that is in the backing."""
        window = self._frame.window
        # A closing mends the cracks of a surface that has grown.
        depth = erode(dilate(self._inside(nearest[None]), 1), 1)[window]
        is_torn = depth == ABSENT
        behind = self._backing_depth
        for _ in range(BACKING_ROUNDS):
            places = pose.returned(self._grid_places, behind[0]).mul_(self._per_pixel)
            behind = _sampled(self._backing_depth, places, "nearest")
        depth = torch.where(is_torn, F.interpolate(behind, self._size, mode="bilinear")[window], depth)
        return pose.returned(self._places[window], depth[0]), is_torn

    def _thrown_fringe(self, pose: Pose, nearest: Tensor) -> Tensor:
        """Premultiplied, with its coverage as the last channel."""
        places = self._in_buffer(pose.moved(self._fringe_places, self._fringe_depth))
        closest = self._cells_at(places + 0.5)
        nearest.scatter_reduce_(0, closest, self._opaque_depth, "amax")
        shows = nearest[closest] < self._fringe_depth + LEAST_STEP
        values = F.pad(self._fringe * shows, (0, 0, 0, 1), value=1)
        after = places.frac()
        across, down = torch.stack([1 - after, after], 1)
        weights = (down[:, None] * across).flatten(0, 1)
        cells = (self._cells_at(places) + self._corners).flatten()
        sums = values.new_zeros(len(values), self._cells)
        sums.scatter_add_(1, cells.expand(len(values), -1), (values[:, None] * weights).flatten(1))
        fringe, density = self._inside(sums)[self._frame.window].tensor_split([-1], 1)
        # Where it has grown, it is made up to one layer. Where two overlap, they add up to no more than opaque.
        return fringe / density.clamp(TINY, 1).maximum(fringe[:, -1:])

    def _in_buffer(self, places: Tensor) -> Tensor:
        return places.add_(self._centre).clamp_(self._first, self._last)

    def _cells_at(self, places: Tensor) -> Tensor:
        columns, rows = places.long()
        return columns.add_(rows, alpha=self._stride)

    def _inside(self, buffers: Tensor) -> Tensor:
        return buffers.view(1, len(buffers), -1, self._stride)[..., 2:-2, 2:-2]


def _sampled(values: Tensor, places: Tensor, mode: str) -> Tensor:
    """`places` run from -1 to 1. MPS has no bicubic sampling."""
    strips = math.gcd(places.shape[1], CPU_STRIPS) if values.is_cpu else 1
    grid = places.unflatten(1, (strips, -1)).movedim(0, 3)
    mode = "bilinear" if values.is_mps and mode == "bicubic" else mode
    result = F.grid_sample(values.expand(strips, -1, -1, -1), grid, mode, "reflection", False)
    return result.transpose(0, 1).flatten(1, 2)[None]
