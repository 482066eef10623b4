"""Splitting a pixel's light between its two sides, by a local regression of light on soft depth."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import blur, cell_means, dilate
from ..outlines import CELL

# From wide to narrow, each regression's sigma in cells, and its ridge towards the one before, in squared steps.
SCALES = ((30, 0.02), (10, 0.02), (3, 0.03), (0.8, 0.01))
# A step is measured within this many cells, and is at least this share of the range.
STEP_RADIUS = 14
LEAST_STEP = 0.2
# The far side's texture has this many times the variance of the near side's.
FAR_VARIANCE = 2.5
CEILING_RADIUS = 4  # Both sides show unmixed somewhere within this many cells.
LEAST_CEILING = 0.75  # Less light than this is no highlight.


class ColourLines(NamedTuple):
    """For each channel: the light at a soft depth of 0, its rise from there to 1, and the brightest light nearby."""

    offset: Tensor
    slope: Tensor
    ceiling: Tensor


def colour_lines(light: Tensor, depth: Tensor, step: Tensor) -> ColourLines:
    """On cells, from each pixel's light, its soft depth, and the height of its step."""
    moments = cell_means(torch.cat([light, light * depth, depth, depth.square()], 1), CELL)
    count = light.shape[1]
    squared_step = dilate(cell_means(step.square(), CELL), STEP_RADIUS) + LEAST_STEP**2
    slope = torch.zeros_like(moments[:, :count])
    for sigma, weight in SCALES:
        mean, product, level, square = blur(moments, sigma).split([count, count, 1, 1], 1)
        ridge = weight * squared_step
        slope = (product - mean * level + ridge * slope) / (square - level.square() + ridge)
    ceiling = dilate(moments[:, :count], CEILING_RADIUS).clamp_(min=LEAST_CEILING)
    return ColourLines(*(blur(each, 1) for each in (mean - slope * level, slope, ceiling)))


def far_light(light: Tensor, alpha: Tensor, far: Tensor, near: Tensor, lines: ColourLines) -> Tensor:
    """The far side's part of the light. What the line misses goes mostly to the side that covers most of the pixel."""
    rest = 1 - alpha
    missed = (light - lines.offset).addcmul_(lines.slope, far.lerp(near, alpha), value=-1)
    likeliest = (FAR_VARIANCE * rest - alpha) / alpha.square().addcmul_(rest, rest, value=FAR_VARIANCE)
    colour = missed.mul_(likeliest * alpha).addcmul_(lines.slope, (far - near) * alpha).add_(light)
    # Neither side may come out brighter than the photo is there, or the lens would take it for a highlight.
    ceiling = lines.ceiling.maximum(light)
    least = light.addcmul(alpha, ceiling, value=-1).clamp_(min=0)
    return colour.clamp_(max=ceiling).mul_(rest).clamp_(least, light)
