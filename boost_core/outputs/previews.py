"""Pictures of each stage, as float32 (h, w, 3) in 0..1."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from ..depth_map import DepthMap, near_is_large
from ..estimating import Estimates, oriented
from ..ops import Size, resize, stretch, view
from ..planning import Context, Level, Plan, Resolution, starved
from ..spec import Kind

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


def preview_size(image: Size, count: int = 1) -> Size:
    """Smaller for each of a long batch."""
    return image.within(max(PREVIEW_SIDE // 4, round(PREVIEW_SIDE / count**0.5)))


def show_depth(depth: DepthMap, size: Size) -> Tensor:
    return colourise(replace(depth, values=resize(depth.values[None, None], size)[0, 0]).normalised())


def show_raw(raw: Tensor, kind: Kind, size: Size) -> Tensor:
    return colourise(stretch(resize(near_is_large(raw, kind), size))[0, 0].nan_to_num())


def show_context(context: Context, size: Size) -> Tensor:
    """The edges that the search uses in white, over the density that places patches in blue."""
    density = resize(stretch(context.density), size)[0, 0, ..., None] * torch.tensor([0.15, 0.4, 0.9])
    return density.maximum(resize(context.edges.float(), size)[0, 0, ..., None])


def show_starved(resolution: Resolution, size: Size) -> Tensor:
    """In red, the pixels that have no edge in reach at R_x."""
    context = resolution.context
    cells = starved(context.edges.float(), resolution.rx, resolution.spec.native_size)
    share = F.interpolate(cells, size, mode="nearest-exact")[0, 0, ..., None]
    return show_context(context, size).lerp(torch.tensor(STARVED_COLOUR), 0.6 * share)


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


def show_picture(picture: Tensor, size: Size) -> Tensor:
    return view(picture, size)[0].permute(1, 2, 0)


def show_image(image: Tensor, size: Size) -> Tensor:
    """Of an (H, W, C) image of floats, whose alpha is kept."""
    return resize(image[None].permute(0, 3, 1, 2).float(), size)[0].permute(1, 2, 0).cpu()


def show_views(estimates: Estimates, size: Size) -> tuple[Tensor, Tensor]:
    """A double estimate's low and high view as the network saw them, before merging."""
    maps = list(estimates.maps)
    levels = estimates.plan.levels

    def mosaic(level: Level, raws: list[Tensor]) -> Tensor:
        result = torch.zeros(*size, 3)
        for patch, raw in zip(level.patches, raws, strict=True):
            box = patch.box.mapped(level.canvas, size)
            result[box.rows, box.columns] = show_raw(oriented(raw, patch), estimates.kind, box.size)
        return result

    return mosaic(levels[0], maps[:1]), mosaic(levels[-1], maps[-len(levels[-1].patches) :])
