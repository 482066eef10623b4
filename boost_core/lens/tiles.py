"""Rendering a picture a tile at a time, so that memory does not grow with it."""

import math
from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Tensor

from ..errors import is_out_of_memory
from ..ops import Box, fade, picked, white_level
from ..settings import WRAPS
from .exposure import Exposure
from .parts import SHARP_RADIUS
from .surfaces import TILE

# A tile's side: on a CPU small enough that its memory is reused, on a GPU enough for 4K at once.
CPU_SIDE, GPU_SIDE = 768, 3840
# Its margin holds the largest disc; or this many, with what a blurred foreground's edge sees behind it.
MARGIN_RADII = 1.3
# It is at least this many margins wide, or most of the work would be done twice.
LEAST_MARGINS = 4
LEAST_SIDE = 128
# Past a border that wraps, outlines are also looked at over this share of the short side.
WRAP_CONTEXT = 0.05


def render(exposure: Exposure, progress: Callable[[int, int], None] | None) -> tuple[Tensor, Tensor]:
    """The image, of its own type and on its own device; and (H, W) from 0 to 1 how sharp each pixel stayed."""
    image, size = exposure.image, exposure.size
    result = torch.empty_like(image, dtype=image.dtype if white_level(image) > 1 else torch.float32)
    in_focus = torch.empty(size, device=image.device)
    # Tiles start on the coarsest grid that any slice is blurred on, so that neighbours blur alike. A cat's eye
    # changes from one of the slices' tiles to the next.
    grid = 2 ** math.ceil(math.log2(max(TILE if exposure.lens.aperture.cats_eye else 16, exposure.largest_radius / 4)))
    near = exposure.radii[1]
    reach = exposure.largest_radius * (MARGIN_RADII if near > SHARP_RADIUS else 1) + 2
    margin = grid * math.ceil(reach / grid)
    exposure, whole = _wrapped(exposure, margin + grid * math.ceil(WRAP_CONTEXT * min(size) / grid))
    side = max(CPU_SIDE if exposure.device.type == "cpu" else GPU_SIDE, LEAST_MARGINS * margin)
    waiting, done = _split(whole, side, grid), 0
    while waiting:
        core = waiting.pop(0)
        top, left = max(0, core.top - margin), max(0, core.left - margin)
        bottom, right = min(exposure.size.height, core.bottom + margin), min(exposure.size.width, core.right + margin)
        box = Box(top, left, bottom - top, right - left)
        try:
            pixels, radius = exposure.tile(box, core)
        except RuntimeError as error:
            side = max(core.size) // 2
            if not is_out_of_memory(error) or side < max(LEAST_SIDE, grid):
                raise
            waiting = [part for each in (core, *waiting) for part in _split(each, side, grid)]
            continue
        if white_level(image) > 1:
            pixels = pixels.clamp_(0, 1).mul_(white_level(image)).round_()
        core = core._replace(top=core.top - whole.top, left=core.left - whole.left)
        result[core.rows, core.columns] = torch.stack(pixels[0].to(result.dtype).unbind(), 2)
        # A blur of a thousandth of the picture is about what the eye notices.
        in_focus[core.rows, core.columns] = fade(radius[0, 0], 0, max(size) / 1000 + SHARP_RADIUS)
        done += core.size.area
        if progress:
            progress(done, size.area)
    return result, in_focus


def _wrapped(exposure: Exposure, margin: int) -> tuple[Exposure, Box]:
    """With the picture carried on around each border that wraps; and where it then lies."""
    size, (down, across) = exposure.size, (margin * wraps for wraps in WRAPS[exposure.lens.wrap])
    if down or across:
        rows = torch.arange(-down, size.height + down) % size.height
        columns = torch.arange(-across, size.width + across) % size.width
        matte = None if exposure.matte is None else picked(exposure.matte, rows, columns)
        image = picked(exposure.image.movedim(2, 0)[None], rows, columns)[0].movedim(0, 2)
        depth = picked(exposure.depth, rows, columns)
        exposure = replace(exposure, image=image, depth=depth, matte=matte)
    return exposure, Box(down, across, *size)


def _split(box: Box, side: int, grid: int) -> list[Box]:
    """Into parts of about equal size, none much longer than `side`, that start on the grid."""
    height, width = (grid * math.ceil(length / math.ceil(length / side) / grid) for length in box.size)
    return [
        Box(top, left, min(height, box.bottom - top), min(width, box.right - left))
        for top in range(box.top, box.bottom, height)
        for left in range(box.left, box.right, width)
    ]
