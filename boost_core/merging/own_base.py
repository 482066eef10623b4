"""Boosting a map that the user brought: it keeps its form and its sharp steps, and gains the photo's detail."""

from dataclasses import replace
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from ..depth_map import DepthMap
from ..ops import (
    TINY,
    Size,
    blur,
    dilate,
    erode,
    gradient,
    in_strips,
    masked_blur,
    resize,
    resize_depth,
    shrunk,
    smoothstep,
    span_of,
    view,
)
from ..outlines import OutlineFinder, snap
from ..planning import Level, Plan
from .draft import Draft
from .evidence import BASE_STEP_REACH
from .terraces import without_levels

# Patches supply only shapes smaller than this share of the image, so that the map keeps its form.
CROSSOVER = 0.03
# An edge is the map's own to keep when it rises by this share of the range...
STEP_HEIGHTS = (0.01, 0.03)
# ...and this share of that rise happens within a pixel and a half of its middle.
STEP_SHARPNESS = (0.7, 0.9)
# A map that is smaller than this share of the photo, such as a phone's, has stairs on its steps. None is kept.
LEAST_SCALE = 0.75
# Steps are compared with the photo at this long side.
SUPPORT_SIDE = 1024
# A step is on an edge where the contrast across it is this many times the usual, within this many pixels, plus noise.
EDGE_RATIOS = (1.0, 1.8)
USUAL_SIGMA = 5
FAINT_CONTRAST = 0.004
# It was painted if less than this share of the steps around it, within this share of the short side, are on edges.
SUPPORTS = (0.2, 0.35)
SUPPORT_SIGMA = 0.05
# A painted step that cannot be moved is blurred by this share of the short side.
BRUSH_SIGMA = 0.012


def own_draft(base: DepthMap, plan: Plan, picture: Tensor, finder: OutlineFinder) -> Draft:
    given = base.values[None, None]
    cleaned = _without_brush_edges(plan.framing.framed(without_levels(given)), picture, finder)
    return Draft(cleaned, cleaned, "inverse depth", replace(plan, levels=()), own=base)


def detail_only(level: Level) -> Level:
    crossover = CROSSOVER * min(level.canvas) / min(level.patches[0].box.size)
    return replace(level, crossover=min(level.crossover, crossover))


def onto_own(draft: Draft, boosted: Tensor) -> Tensor:
    """Adds what boosting changed to the full-size map, except on steps that it already has sharper."""
    size = Size.of(boosted.shape)
    working = Size.of(draft.values.shape)
    own = resize_depth(draft.origin.to(boosted.device), size)
    change = boosted - resize_depth(resize_depth(own, working), size)
    if draft.own and draft.own.size.height < LEAST_SCALE * draft.plan.framing.image.height:
        return change.add_(own)
    span = span_of(own)

    # A patch may redraw a step this far away, and the change fades out beyond that.
    margin = max(6, round(1.5 * BASE_STEP_REACH * size.height / working.height))
    cell = max(1, margin // 12)
    steps = F.max_pool2d(in_strips(partial(_sharp_steps, span=span), own, axis=2, margin=3), cell, ceil_mode=True)
    free = 1 - blur(dilate(steps, round(margin / cell)), margin / cell / 4)
    return change.mul_(resize(free, size)).add_(own)


def _sharp_steps(depth: Tensor, span: Tensor) -> Tensor:
    rise, wide_rise = (dilate(depth, radius) - erode(depth, radius) for radius in (1, 3))
    return smoothstep(rise / (wide_rise + TINY), *STEP_SHARPNESS) * smoothstep(rise / span, *STEP_HEIGHTS)


def _without_brush_edges(depth: Tensor, picture: Tensor, finder: OutlineFinder) -> Tensor:
    """Moves painted steps onto the photo's outlines, and leaves them soft, for patches to replace."""
    size = Size.of(picture.shape)
    painted = _painted(depth, picture)
    if painted is None:
        return depth
    grid = size.within(SUPPORT_SIDE)
    sigma = BRUSH_SIGMA * min(grid)
    # The outline network takes a hard, smooth step for a right one.
    moved = snap(blur(resize_depth(depth, grid), sigma / 2), shrunk(picture, grid), finder)
    return resize_depth(depth, size).lerp(resize(blur(moved, sigma / 2), size), resize(painted, size))


def _painted(depth: Tensor, picture: Tensor) -> Tensor | None:
    """On a grid, 1 around the hard steps that do not lie on the photo's edges."""
    grid = Size.of(depth.shape).within(SUPPORT_SIDE)
    small = resize(depth, grid)
    down, across = gradient(small)
    rise = torch.hypot(down, across)
    steps = _sharp_steps(small, span_of(small)) * rise / (dilate(rise, 1) + TINY)
    if not steps.any():
        return None
    colour_down, colour_across = gradient(view(picture, grid, small.device))
    contrast = ((colour_down * down + colour_across * across) / (rise + TINY)).abs().amax(1, keepdim=True)
    usual = blur(torch.hypot(colour_down, colour_across).amax(1, keepdim=True), USUAL_SIGMA)
    on_edge = smoothstep(contrast / (usual + FAINT_CONTRAST), *EDGE_RATIOS)
    support = masked_blur(on_edge, steps, SUPPORT_SIGMA * min(grid))
    # A render's outline has stretches with no contrast at all, so the whole map counts too.
    overall = (on_edge * steps).sum() / steps.sum()
    painted = steps * (1 - smoothstep(support.lerp(overall, 0.5), *SUPPORTS))
    if not painted.any():
        return None
    sigma = BRUSH_SIGMA * min(grid)
    return blur(dilate(smoothstep(painted, 0.1, 0.5), round(5 * sigma)), sigma)
