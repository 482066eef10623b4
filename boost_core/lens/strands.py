"""Following hair outwards from a furry outline, where it is too faint for the outline network."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import Size, blur, cell_means, dilate, erode, fade, masked_blur, ramp, resize, smoothstep
from .matting import MATTING_CELL, cell_moments, inverse_covariance, matting_planes

# In cells: how far strands are followed outside an outline and gaps inside it, and how far a side's depth is carried.
OUTSIDE, INSIDE, SIDE_SIGMA = 7, 4, 4
# Steps lower than this share of the range have no strands worth finding.
LEAST_STEP = 0.05
# A depth belongs to the far side below this share of the step, and to the near side above the second.
SIDES = (0.3, 0.7)
# An outline is furry as the mean of alpha x (1 - alpha) along it rises through these. Hard ones are left alone.
SOFTNESS = (0.03, 0.06)
# Where the background holds the subject's colours, as twigs behind dark hair do, scraps of it would pass for strands.
# They must be this many deviations apart, with this much variance added to the background's.
SEPARATIONS, COLOUR_NOISE = (3, 6), 2e-5
# A surface lies between the two sides as it is this share of the step from both.
THIRD = (0.15, 0.3)
# How far matting may change alpha: away from a furry outline, and around it.
FREEDOMS = (0.5, 0.99)
# It applies where it changes alpha by this much, and is 0 or 1 beyond the second pair.
CHANGES, CLEAN_ALPHAS = (0.01, 0.04), (0.01, 0.99)


class Strands(NamedTuple):
    """fields: on cells, a plane over (red, green, blue, 1) that gives alpha, and how far it applies.

    sides: on cells, the depth behind the strands, and their own. alpha: the one that came, with the strands in it.
    """

    fields: Tensor
    sides: Tensor
    alpha: Tensor


def find_strands(light: Tensor, sides: Tensor, alpha: Tensor, shows: Callable[[Tensor], Tensor]) -> Strands:
    """From each pixel's linear RGB, its far and its near depth, and alpha. `shows`: whether a depth is sharp enough."""
    size, depth = Size.of(light.shape), _mixed(sides, alpha)
    level, softness = cell_means(torch.cat([depth, alpha * (1 - alpha)], 1), MATTING_CELL).split(1, 1)
    far, near = erode(level, OUTSIDE + 3), dilate(level, OUTSIDE + 3)
    start, step = resize(torch.cat([far, (near - far).clamp_(min=LEAST_STEP)], 1), size).split(1, 1)
    guess = _mixed(smoothstep((sides - start).div_(step), *SIDES), alpha)

    share = cell_means(guess, MATTING_CELL)
    shares = torch.cat([1 - share, share])
    pure = erode(smoothstep(shares, 0.9, 1), 1).add_(shares.square().square_(), alpha=1e-3)
    outline = (dilate(share, 1) - erode(share, 1) > 0.5).float()
    carried = masked_blur(torch.cat([level, level, softness]), torch.cat([pure, outline]), SIDE_SIGMA)
    far, near, softness = carried.split(1)
    moments = cell_moments(light, guess)
    outline *= smoothstep(softness, *SOFTNESS) * shows(near) * fade(shows(far), 0, 0.5)
    outline *= smoothstep(_separation(moments, pure), *SEPARATIONS)
    # Matting knows two surfaces. A third, between them in depth, would be taken for a mixture of the two.
    offsets = (sides - resize(torch.cat([far, near]), size)).abs_().amin(0, keepdim=True).div_(step)
    third = erode(cell_means(_mixed(smoothstep(offsets, *THIRD), alpha), MATTING_CELL), 1)
    reach = torch.where(share < 0.5, dilate(outline, OUTSIDE), dilate(outline, INSIDE))
    band = blur(reach * (1 - dilate(third, 3)), 0.7)

    planes = matting_planes(moments, band * (FREEDOMS[1] - FREEDOMS[0]) + FREEDOMS[0])
    fields = resize(torch.cat([planes, band], 1), size)
    found = with_strands(guess, fields, light)
    changed = smoothstep(dilate(F.max_pool2d((found - guess).abs_(), MATTING_CELL), 1), *CHANGES)
    alpha = alpha.lerp(found, smoothstep(fields[:, -1:], 0, 0.1))
    return Strands(torch.cat([planes, band * changed], 1), torch.cat([far, near], 1), alpha)


def _mixed(sides: Tensor, alpha: Tensor) -> Tensor:
    return sides[:, :1].lerp(sides[:, 1:], alpha)


def _separation(moments: Tensor, pure: Tensor) -> Tensor:
    """How many deviations the subject's colour lies from the background's colours (the Mahalanobis distance)."""
    far, near = masked_blur(moments[:4].flatten(0, 1)[None], pure, SIDE_SIGMA).unflatten(1, (4, 4)).unbind()
    mean, contrast = far[3, :3], near[3, :3] - far[3, :3]
    inverse = inverse_covariance(far[:3, :3], mean[None], COLOUR_NOISE)
    return (inverse * contrast * contrast[:, None]).sum((0, 1)).clamp_(min=0).sqrt_()


def with_strands(alpha: Tensor, fields: Tensor, light: Tensor) -> Tensor:
    slope, level, weight = fields.split([3, 1, 1], 1)
    return alpha.lerp(ramp((slope * light).sum(1, keepdim=True).add_(level), *CLEAN_ALPHAS), weight)
