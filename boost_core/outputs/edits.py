"""Repairing a map under a mask."""

import math
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from ..depth_map import DepthMap
from ..ops import TINY, Box, Size, blur, dilate, erode, in_tiles, masked_blur, resize, value_at
from ..options import Edit
from ..outlines import OutlineFinder, harden
from .strokes import snapped_stroke

# Only the mask's surroundings are worked on: as far as its edge may move, and what colours are learnt from beyond that.
MARGIN_REACHES = 3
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
    far, near = depth.range()
    mask = resize(mask.cpu(), depth.size)
    if not mask.any():
        return depth
    span = near - far + TINY
    reach = 0 if picture is None else edit.snap / 100 * min(size)
    box = _box_around(mask[0, 0], round(MARGIN_REACHES * reach) + RIM_PIXELS)
    values, mask = (each[box.window].to(device) for each in (depth.values[None, None], mask))
    if picture is not None and reach:
        seen = box.mapped(size, Size.of(picture.shape))
        part = picture[seen.window]
        mask = resize(snapped_stroke(mask, (values - far) / span, part, finder, reach / min(box.size)), box.size)
    # Every action turns a depth into `kept` times itself, plus `added`.
    kept = float(edit.action == "offset")
    if edit.action == "smooth":
        added = _smoothed(values, mask, edit.radius / 100 * min(size))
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
    whole[box.rows, box.columns] = result[0, 0].cpu()
    repaired = DepthMap.of(whole)
    # An offset past infinity leaves no distances.
    return replace(repaired, metric=depth.metric and repaired.range(0)[0] > 0)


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


def _smoothed(values: Tensor, mask: Tensor, sigma: float) -> Tensor:
    """Local planes fitted to what is inside the mask. A plain blur would take in its surroundings, and bend slopes."""
    size = Size.of(values.shape)
    cells = Size(*(math.ceil(side / max(1, sigma / 3)) for side in size))
    down, across = ((torch.arange(side, device=values.device) + 0.5 - side / 2) / max(size) for side in size)
    level = values.mean()
    # Each cell's weight, and its weighted mean depth and place.
    weight = resize(mask, cells)
    y, x, z = (resize(mask * each, cells) / (weight + TINY) for each in (down[:, None], across, values - level))

    def mean(each: Tensor) -> Tensor:
        return blur(weight * each, sigma * cells.width / size.width) / total

    total = blur(weight, sigma * cells.width / size.width) + TINY
    mean_y = mean(y)
    mean_x = mean(x)
    mean_z = mean(z)
    # Keeps a sliver of mask, which says nothing of the slope across it, level.
    damping = 1e-3 * (sigma / max(size)) ** 2 + 1e-7
    yy = mean(y * y) - mean_y**2 + damping
    xx = mean(x * x) - mean_x**2 + damping
    xy = mean(x * y) - mean_x * mean_y
    yz = mean(y * z) - mean_y * mean_z
    xz = mean(x * z) - mean_x * mean_z
    determinant = xx * yy - xy * xy
    rise_down = (yz * xx - xz * xy) / determinant
    rise_across = (xz * yy - yz * xy) / determinant
    constant = level + mean_z - rise_down * mean_y - rise_across * mean_x
    planes = resize(constant, size) + resize(rise_down, size) * down[:, None] + resize(rise_across, size) * across
    return planes.clamp_(*values.aminmax())
