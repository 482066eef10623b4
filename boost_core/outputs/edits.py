"""Repairing a map under a mask."""

from functools import partial

import torch
from torch import Tensor

from ..depth_map import OUTLIER_PERCENT, DepthMap, quantiles_of
from ..ops import TINY, Box, Size, dilate, erode, in_tiles, masked_blur, resize, value_at
from ..options import Edit
from ..outlines import OutlineFinder, harden
from .strokes import snapped_stroke
from .surfaces import carried_through, smoothed

# Only the mask's surroundings are worked on: as far as its edge may move, and what colours are learnt from beyond that.
MARGIN_REACHES = 3
LEAST_MARGIN = 0.03  # Of the short side, for the surface around it.
# The map's own step and the snapped stroke's edge may disagree by this share of the long side, or this many pixels.
RIM_SHARE = 0.002
RIM_PIXELS = 3
# There a rise of this share of the range is a step.
STEP_HEIGHT = 0.1
# The edge runs along a step if the mask covers this much more of one side than of the other.
ONE_SIDED = 0.4


def edited(
    depth: DepthMap,
    mask: Tensor,
    edit: Edit,
    picture: Tensor | None,
    finder: OutlineFinder,
    device: torch.device | None,
) -> DepthMap:
    """The mask is (1, 1, h, w) in 0..1. With the photo's picture, its edge is snapped to the photo's outline first."""
    if picture is not None:
        depth.check_image(Size.of(picture.shape))
    size = depth.size
    far, near = depth.shown_range(OUTLIER_PERCENT)
    mask = resize(mask.cpu(), depth.size)
    if not mask.any():
        return depth
    span = near - far + TINY
    reach = 0 if picture is None else edit.snap / 100 * min(size)
    box = _box_around(mask[0, 0], round(max(MARGIN_REACHES * reach, LEAST_MARGIN * min(size))) + RIM_PIXELS)
    values, mask = (each[box.window].to(device) for each in (depth.values[None, None], mask))
    if picture is not None and reach:
        seen = box.mapped(size, Size.of(picture.shape))
        part = picture[seen.window]
        mask = resize(snapped_stroke(mask, (values - far) / span, part, finder, reach / min(box.size)), box.size)
    # Every action turns a depth into `kept` times itself, plus `added`.
    kept = float(edit.action == "offset")
    if edit.action == "smooth":
        added = smoothed(values, mask, edit.radius / 100 * min(size))
    elif edit.action == "fill":
        added = carried_through(values, mask, span)
    elif edit.action == "match point":
        added = torch.full_like(values, value_at(depth.values, (edit.point_x, edit.point_y)))
    else:
        added = torch.full_like(values, edit.offset * span if kept else depth.range(0)[0])
    result = values.lerp(added.add(values, alpha=kept), mask)
    if reach:
        radius = max(RIM_PIXELS, round(RIM_SHARE * max(size)))
        without_rims = partial(_without_rims, kept=kept, span=span, radius=radius)
        result = in_tiles(without_rims, result, values, mask, added, margin=8 * radius)
    whole = depth.values.clone()
    whole[box.rows, box.columns] = depth.in_same_units(result[0, 0].cpu())
    return DepthMap(whole, quantiles_of(whole), metric=depth.metric, farthest_surface=depth.farthest_surface)


def _box_around(mask: Tensor, margin: int) -> Box:
    """Of what is painted in an (H, W) mask."""
    (top, bottom), (left, right) = (mask.amax(axis).nonzero()[[0, -1], 0].tolist() for axis in (1, 0))
    return Box(top, left, bottom + 1 - top, right + 1 - left).grown(margin, Size.of(mask.shape))


def _without_rims(
    result: Tensor, values: Tensor, mask: Tensor, added: Tensor, kept: float, span: float, radius: int
) -> Tensor:
    """Where the mask's edge runs along a step of the map, edits one whole side of that step, and leaves no sliver."""
    if mask.amin() == mask.amax():
        return result
    opacity = dilate(mask, radius)
    at_edge = opacity > 2 * erode(mask, radius) + 0.1
    far = erode(values, 2 * radius)
    near = dilate(values, 2 * radius)
    is_near = 2 * values > far + near
    masked_near, masked_far = (masked_blur(mask, side.float(), 2 * radius) for side in (is_near, ~is_near))
    along_step = at_edge & (near - far > STEP_HEIGHT * span) & ((masked_near - masked_far).abs() > ONE_SIDED * opacity)
    hard = harden(values, radius, span)
    inside = is_near == (masked_near > masked_far)
    return torch.where(along_step, hard.lerp(added.add(hard, alpha=kept), inside * opacity), result)
