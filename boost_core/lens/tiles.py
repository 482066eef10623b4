"""Rendering a picture a tile at a time, so that memory does not grow with it."""

import math
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from ..errors import is_out_of_memory
from ..layers import Scene, as_image
from ..ops import Box, fade, white_level
from ..options import WRAPS
from .optics import Optics
from .parts import SHARP_RADIUS
from .rendering import Renderer
from .surfaces import TILE

CPU_SIDE = 768  # A tile's side: small enough that its memory is reused.
GPU_SIDE = 3840  # Enough for 4K at once.
# Its margin holds the largest disc; or this many, with what a blurred foreground's edge sees behind it.
MARGIN_RADII = 1.3
# It is at least this many margins wide, or most of the work would be done twice.
LEAST_MARGINS = 4
LEAST_SIDE = 128
# Past a border that wraps, outlines are also looked at over this share of the short side.
WRAP_CONTEXT = 0.05


def render(scene: Scene, optics: Optics, on_tile: Callable[[], None]) -> tuple[Tensor, Tensor]:
    """The image, of its own type and on its own device; and (H, W) from 0 to 1 how sharp each pixel stayed."""
    white = white_level(scene.image)
    result = torch.empty_like(scene.image, dtype=scene.image.dtype if white > 1 else torch.float32)
    in_focus = torch.empty(scene.size, device=result.device)
    for box, pixels, radius in _rendered_tiles(scene, optics):
        result[box.rows, box.columns] = as_image(pixels, result.dtype)
        # A blur of a thousandth of the picture is about what the eye notices.
        in_focus[box.window] = fade(radius[0, 0], 0, max(scene.size) / 1000 + SHARP_RADIUS)
        on_tile()
    return result, in_focus


def _rendered_tiles(scene: Scene, optics: Optics) -> Iterator[tuple[Box, Tensor, Tensor]]:
    """If memory runs out, the tiles that are left are made smaller."""
    # Tiles start on the coarsest grid that any slice is blurred on, so that neighbours blur alike. A cat's eye
    # changes from one of the slices' tiles to the next.
    grid = 2 ** math.ceil(math.log2(max(TILE if optics.lens.cats_eye else 16, optics.largest_radius / 4)))
    reach = optics.largest_radius * (MARGIN_RADII if optics.blurs_in_front else 1) + 2
    margin = grid * math.ceil(reach / grid)
    context = grid * math.ceil(WRAP_CONTEXT * min(scene.size) / grid)
    scene, whole = _wrapped(scene, optics.lens.wrap, margin + context)
    renderer = Renderer(scene, optics)
    side = max(CPU_SIDE if scene.device.type == "cpu" else GPU_SIDE, LEAST_MARGINS * margin)
    waiting = _split(whole, side, grid)
    while waiting:
        core = waiting.pop(0)
        try:
            pixels, radius = renderer.tile(core.grown(margin, scene.size), core)
        except RuntimeError as error:
            side = max(core.size) // 2
            if not is_out_of_memory(error) or side < max(LEAST_SIDE, grid):
                raise
            waiting = [part for each in (core, *waiting) for part in _split(each, side, grid)]
        else:
            yield core.within(whole), pixels, radius


def _wrapped(scene: Scene, wrap: str, margin: int) -> tuple[Scene, Box]:
    """With the picture carried on around each border that wraps; and where it then lies."""
    size = scene.size
    down, across = (margin * wraps for wraps in WRAPS[wrap])
    if down or across:
        rows = torch.arange(-down, size.height + down) % size.height
        columns = torch.arange(-across, size.width + across) % size.width
        scene = scene.picked(rows, columns)
    return scene, Box(down, across, *size)


def _split(box: Box, side: int, grid: int) -> list[Box]:
    """Into parts of about equal size, none much longer than `side`, that start on the grid."""
    height, width = (grid * math.ceil(length / math.ceil(length / side) / grid) for length in box.size)
    return [
        Box(top, left, min(height, box.bottom - top), min(width, box.right - left))
        for top in range(box.top, box.bottom, height)
        for left in range(box.left, box.right, width)
    ]
