"""Boosting a map that the user brought: it keeps its form and its sharp steps, and gains the photo's detail."""

from dataclasses import replace

from torch import Tensor

from ..depth_map import DepthMap
from ..ops import TINY, Size, blur, dilate, erode, in_strips, resize_depth, smoothstep, span_of
from ..planning import Level, Plan
from .draft import Draft

# Patches supply only shapes smaller than this share of the image, so that the map keeps its form.
CROSSOVER = 0.03
# An edge is the map's own to keep when it rises by this share of the range...
STEP_HEIGHTS = (0.01, 0.03)
# ...and this share of that rise happens within a pixel and a half of its middle.
STEP_SHARPNESS = (0.7, 0.9)
# How far a patch's version of the same edge may lie, in pixels of the last level.
STEP_MARGIN = 5


def own_draft(base: DepthMap, plan: Plan) -> Draft:
    values = base.values[None, None]
    return Draft(values, values, "inverse depth", replace(plan, levels=()), own=True)


def detail_only(level: Level) -> Level:
    crossover = CROSSOVER * min(level.canvas) / min(level.patches[0].box.size)
    return replace(level, crossover=min(level.crossover, crossover))


def onto_own(draft: Draft, boosted: Tensor) -> Tensor:
    """Adds what boosting changed to the full-size map, except on steps that it already has sharper."""
    size, working = Size.of(boosted.shape), Size.of(draft.values.shape)
    own = resize_depth(draft.origin.to(boosted.device), size)
    span = span_of(own)

    def sharp_steps(strip: Tensor) -> Tensor:
        rise, wide_rise = (dilate(strip, radius) - erode(strip, radius) for radius in (1, 3))
        return smoothstep(rise / (wide_rise + TINY), *STEP_SHARPNESS) * smoothstep(rise / span, *STEP_HEIGHTS)

    margin = max(3, round(STEP_MARGIN * size.height / working.height))
    kept = in_strips(lambda strip: dilate(sharp_steps(strip), 2 * margin), own, axis=2, margin=2 * margin + 3)
    change = boosted - resize_depth(resize_depth(own, working), size)
    return change.mul_(1 - blur(kept, margin / 2)).add_(own)
