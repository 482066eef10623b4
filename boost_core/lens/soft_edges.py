"""Hair and other soft outlines, where a pixel holds two surfaces at once, each with its own depth and colour."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import (
    TINY,
    Size,
    blur,
    dilate,
    erode,
    fade,
    filled,
    resize,
    resize_depth,
    smoothstep,
    view,
)
from ..outlines import ALPHA_RULE, OutlineFinder, Sides, find_rule
from .coding import decode
from .matting import MATTING_CELL
from .strands import find_strands
from .unmixing import cleaned, side_colours

# A soft edge shows only if one side is blurred by less than this: in pixels, or as a share of the long side.
SHOWING_RADIUS, SHOWING_SHARE = 3, 0.002
# A pixel's depth gives way to its side's as they differ by this share of the step.
ASTRAY = (0.3, 0.5)
# A matte's fields are made at up to this long side.
MATTE_SIDE = 1024
# As shares of the short side: how far a depth map's outline may lie outside the subject, and inside it.
FAT, THIN = 0.035, 0.012
# Depths this share of the range apart are different.
DIFFERENT = 0.02
# Soft edges are looked for at this many pixels, and applied at full size. A closer look finds no more hair.
LOOK_PIXELS = 300_000
# An outline is left as it is unless the network changes alpha by this much, on average over this many of those pixels.
CHANGES, CHANGE_SIGMA = (0.04, 0.08), 4


class SoftEdges(NamedTuple):
    """fields: on a coarse grid, the outline network's rule; each side's linear RGB, far and near; and the strands.

    The strands' channels are a plane over (red, green, blue, 1) that gives alpha, and how far it applies.
    matte: (1, 1, H, W), if it takes the place of the rule's alpha. There are then no strands.
    """

    fields: Tensor
    matte: Tensor | None = None

    @property
    def weight(self) -> Tensor:
        """How far anything here applies."""
        return self.fields[:, 2:3] if self.matte is not None else self.fields[:, 2:3].maximum(self.fields[:, -1:])


def find_soft_edges(
    depth: Tensor, picture: Tensor, finder: OutlineFinder, radius_of: Callable[[Tensor], Tensor], device: torch.device
) -> SoftEdges:
    """Depth is (1, 1, H, W) in 0..1. `radius_of` gives a depth's blur radius."""
    size = Size.of(picture.shape)
    look, limit = size.scaled(min(1, math.sqrt(LOOK_PIXELS / size.area)), MATTING_CELL), showing_radius(size)

    def shows(side: Tensor) -> Tensor:
        return fade(radius_of(side).abs_(), limit, 2 * limit)

    small = resize_depth(depth, look).to(device)
    rule = find_rule(small, view(picture, look, device).contiguous(), finder, ALPHA_RULE, shows)
    # Single pixels, not their means, so that strands and noise count as they will at full size.
    samples = F.interpolate(picture, look, mode="nearest-exact").to(device).contiguous() / 255
    light, (far, near, alpha) = decode(samples), two_sides(resize(rule, look), small, samples, None)
    found, grid = find_strands(light, torch.cat([far, near], 1), alpha, shows), Size.of(rule.shape)
    change = blur((alpha - (2 * small > far + near).float()).abs_(), CHANGE_SIGMA)
    rule[:, 2:3].mul_(smoothstep(dilate(resize(change, grid), CHANGE_SIGMA), *CHANGES))
    strands = resize(found.fields, grid)
    rule[:, :2].lerp_(resize(found.sides, grid), strands[:, -1:])
    return SoftEdges(torch.cat([rule, side_colours(resize(light, grid), resize(found.alpha, grid)), strands], 1))


def showing_radius(image: Size) -> float:
    return max(SHOWING_RADIUS, SHOWING_SHARE * max(image))


def matte_edges(depth: Tensor, picture: Tensor, matte: Tensor, focus: float | None, device: torch.device) -> SoftEdges:
    """The matte decides the subject's outline and its gaps. With a `focus`, all of the subject lies there."""
    grid = Size.of(picture.shape).within(MATTE_SIDE)
    small, alpha = resize(depth, grid).to(device), resize(matte, grid).to(device)
    subject, (fat, thin) = (alpha > 0.5).float(), (max(1, round(share * min(grid))) for share in (FAT, THIN))
    core, around = erode(subject, thin), dilate(subject, fat)
    carried = filled(small, core if core.any() else subject)
    near = torch.where(subject > 0, small.maximum(carried), carried)
    behind = filled(small, 1 - around if not around.all() else 1 - subject)
    # What is clearly in front of the subject is no part of its fat outline.
    own = torch.where(small > carried + 5 * DIFFERENT, small, small.minimum(behind))
    far = torch.where(subject > 0, behind, small.lerp(own, blur(around, 1)))
    if focus is not None:
        near = torch.full_like(near, focus)
    moved = (far.lerp(near, subject) - small).abs() > DIFFERENT
    soft = (alpha - 0.5).abs() < 0.499
    weight = blur(dilate((moved | soft).float(), 3), 0.7)
    weight = weight if focus is None else weight.maximum(dilate(subject, 1))
    rule = torch.cat([far, near, weight, small.new_zeros(1, 5, *grid)], 1)
    colours = side_colours(decode(view(picture, grid, device).contiguous()), alpha)
    return SoftEdges(torch.cat([rule, colours], 1), matte)


def two_sides(rule: Tensor, depth: Tensor, colour: Tensor, matte: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
    """The far and the near depth, and alpha. Where the rule does not apply, a pixel stays whole, at its own depth."""
    sides = Sides.of(rule, depth, colour)
    is_near = 2 * depth > sides.far + sides.near if matte is None else matte > 0.5
    side = torch.where(is_near, sides.near, sides.far)
    # A depth that is close to its side's is the more exact of the two.
    astray = (
        1 if matte is not None else smoothstep((depth - side).abs() / ((sides.near - sides.far).abs() + TINY), *ASTRAY)
    )
    own = depth.lerp(side, sides.on_outline * astray)
    far, near = torch.where(is_near, sides.far, own), torch.where(is_near, own, sides.near)
    if matte is not None:
        return far, near, matte
    return far, near, cleaned(is_near.float().lerp(sides.logit.sigmoid(), sides.on_outline))
