"""Pictures of each stage, as float32 (h, w, 3) in 0..1."""

import torch
import torch.nn.functional as F
from torch import Tensor

from .context import Context
from .depth_map import DepthMap
from .filters import resize, stretch
from .geometry import Size
from .picture import view
from .plan import Plan
from .resolution import Resolution, starved

# Previews are for looking at, and ComfyUI keeps every one in memory.
PREVIEW_SIDE = 1280
# Far to near. Lightness rises all the way, so the order reads in grey and to colour-blind eyes.
DEPTH_COLOURS = (
    (0.02, 0.02, 0.12),
    (0.16, 0.12, 0.48),
    (0.52, 0.16, 0.56),
    (0.87, 0.30, 0.35),
    (0.99, 0.63, 0.20),
    (0.99, 0.98, 0.75),
)
LEVEL_COLOURS = ((1.0, 0.85, 0.1), (0.1, 0.9, 1.0), (1.0, 0.3, 0.8), (0.4, 1.0, 0.3))
STARVED_COLOUR = (0.8, 0.1, 0.1)


def colourise(values: Tensor) -> Tensor:
    """(h, w) in 0..1."""
    stops = torch.tensor(DEPTH_COLOURS).T[None]
    table = F.interpolate(stops, 1024, mode="linear", align_corners=True)[0].T.contiguous()
    return F.embedding((values.cpu().clamp(0, 1) * 1023).round_().int(), table)


def show_depth(depth: DepthMap, long_side: int = PREVIEW_SIDE) -> Tensor:
    return colourise(resize(depth.normalised()[None, None], depth.size.within(long_side))[0, 0])


def show_raw(values: Tensor, size: Size) -> Tensor:
    """A (1, 1, h, w) map with near large."""
    return colourise(stretch(resize(values, size.within(PREVIEW_SIDE)))[0, 0].nan_to_num())


def show_context(context: Context) -> Tensor:
    """The edges that the search uses in white, over the density that places patches in blue."""
    size = context.image.within(PREVIEW_SIDE)
    density = resize(stretch(context.density), size)[0, 0, ..., None] * torch.tensor([0.15, 0.4, 0.9])
    return density.maximum(resize(context.edges.float(), size)[0, 0, ..., None])


def show_starved(context: Context, resolution: Resolution) -> Tensor:
    """In red, the pixels that have no edge in reach at R_x."""
    edges = show_context(context)
    cells = starved(context.edges.float(), resolution.rx, resolution.spec.native_size)
    share = F.interpolate(cells, edges.shape[:2], mode="nearest-exact")[0, 0, ..., None]
    return edges.lerp(torch.tensor(STARVED_COLOUR), 0.6 * share)


def show_plan(plan: Plan, backdrop: Tensor) -> Tensor:
    """Each level's boxes in a colour of its own, over an (h, w, 3) picture that is dimmed where no patch goes."""
    size = Size(*backdrop.shape[:2])
    boxes = [
        (patch.box.mapped(level.canvas, size), LEVEL_COLOURS[number % len(LEVEL_COLOURS)])
        for number, level in enumerate(plan.levels)
        for patch in level.patches
    ]
    result = backdrop * 0.35
    for box, _ in boxes:
        result[box.rows, box.columns] = backdrop[box.rows, box.columns]
    line = max(1, max(size) // 500)
    for box, colour in boxes:
        inside = result[box.rows, box.columns]
        inside[:line] = inside[-line:] = inside[:, :line] = inside[:, -line:] = torch.tensor(colour)
    return result


def show_picture(picture: Tensor, long_side: int = PREVIEW_SIDE) -> Tensor:
    return view(picture, Size.of(picture.shape).within(long_side))[0].permute(1, 2, 0)
