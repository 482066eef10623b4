"""The last step to full size: each depth step is made sharp, on the photo's own edge.

Around a step, the map gives a far value, a near value and the typical colour of each side. A full-size pixel
then takes the side that its depth and its colour vote for. It can only move between those two values, so no rim
can appear, and away from steps nothing changes, so no texture is copied.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import TINY, Size, blur, resize, resize_depth, smoothstep, span_of, view
from .steps import RADIUS, find_steps

# Sides whose colours differ by less than this, squared, cannot be told apart.
COLOUR_NOISE = 0.003
# The weights of the two votes.
DEPTH_VOTE = 1.25
COLOUR_VOTE = 6.0
# Full-size pixels handled at a time.
STRIP_PIXELS = 1 << 21


def snap(depth: Tensor, picture: Tensor) -> Tensor:
    """(1, 1, h, w) to the picture's size."""
    size = Size.of(picture.shape)
    far, near, certainty = find_steps(depth, span_of(depth))
    fields = torch.cat([far, near, certainty], 1)
    half = view(picture, Size.of(depth.shape).scaled(0.5), depth.device)
    separator = colour_separator(depth, far, near, half, RADIUS / 2)
    result = resize_depth(depth, size).clone()
    on_step = F.interpolate(certainty, size, mode="nearest-exact")[0, 0] > 0
    pixels = picture.to(depth.device)[0].permute(1, 2, 0).reshape(-1, 3)
    values = result.view(-1)
    for number, strip in enumerate(on_step.view(-1).split(STRIP_PIXELS)):
        index = strip.nonzero()[:, 0] + number * STRIP_PIXELS
        if not len(index):
            continue
        grid = torch.stack([(index % size.width + 0.5) / size.width, (index // size.width + 0.5) / size.height], 1)
        (low, high, sure), plane = _sample(fields, grid), _sample(separator, grid)
        soft = values[index]
        # With its four neighbours, so that grain and fine texture do not speckle the outline.
        colour = sum(
            pixels[(index + step).clamp(0, size.area - 1)].float() for step in (0, -1, 1, -size.width, size.width)
        )
        by_colour = (colour * plane[:3].T).sum(1) / (5 * 255) + plane[3]
        by_depth = ((soft - low) / (high - low + TINY)).logit(0.01)
        side = (DEPTH_VOTE * by_depth + COLOUR_VOTE * by_colour.clamp(-0.5, 0.5)).sigmoid()
        values[index] = soft.lerp(low.lerp(high, side), sure)
    return result


def colour_separator(depth: Tensor, far: Tensor, near: Tensor, colour: Tensor, sigma: float) -> Tensor:
    """(N, 4, h, w), on the grid of `colour`: a plane in RGB, +1/2 at the near side's colour and -1/2 at the far side's.

    It flattens where either side is so varied that colour says little.
    """
    sides = torch.cat([(depth - far) / (near - far + TINY), near - far], 1)
    nearness, height = resize(sides, Size.of(colour.shape)).split(1, 1)
    colour = colour.contiguous()
    moments = torch.cat([torch.ones_like(nearness), colour, colour.square().sum(1, keepdim=True)], 1)
    importance = (height / (height.amax((2, 3), keepdim=True) + TINY)).square() + 1e-8
    means, variance = [], torch.zeros_like(nearness)
    for end in (1, 0):
        sums = blur(moments * (importance * (smoothstep(nearness, 0.5, end).square() + 1e-4)), sigma)
        averages = sums[:, 1:] / sums[:, :1]
        means.append(averages[:, :3])
        variance += (averages[:, 3:] - averages[:, :3].square().sum(1, keepdim=True)).clamp(min=0)
    contrast = means[0] - means[1]
    normal = contrast / (contrast.square().sum(1, keepdim=True) + variance + COLOUR_NOISE)
    return torch.cat([normal, -(normal * (means[0] + means[1])).sum(1, keepdim=True) / 2], 1)


def _sample(fields: Tensor, grid: Tensor) -> Tensor:
    """(1, C, h, w) at (n, 2) points in 0..1, as (C, n). The points are clamped, since MPS has no border padding."""
    inside = 1 - 1 / grid.new_tensor(fields.shape[:1:-1])
    points = (2 * grid - 1).clamp(-inside, inside)
    return F.grid_sample(fields, points[None, None], align_corners=False)[0, :, 0]
