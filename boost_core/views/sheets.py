"""A scene as three sheets, which are found once and serve every view.

The solid sheet is the photo without its outlines. The fringe is those outlines and all hair, which lie over it. The
backing shows wherever the solid sheet tears. It is in the photo's own frame, so it moves with the background.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from ..layers import Layers, Scene
from ..ops import blur, dilate, erode, filled, ramp, smoothstep, tiles_of

# A lower step than this share of the range is part of one surface.
LEAST_STEP = 0.03
OPAQUE = 0.995  # A pixel is solid from this alpha.
# Over these alphas, what shows through a pixel says too little about what is behind it.
HIDING = (0.5, 1.0)
# An estimated outline takes this many pixels of its background along, or a camera's halo would stay behind as a line.
HALO = 2
# Bicubic sampling reaches this many pixels. The solid sheet stops so far short of a tear; the fringe covers twice that.
REACH = 2
# A pixel counts half as much towards the backing if this share of it is covered, and never more than this.
CLEAR_COVERAGE = 0.03
MOST_WEIGHT = 0.02
BACKING_SIGMA = 2
# What is behind a strand has no colour that the background lacks within this many pixels.
COLOUR_REACH = 10
# Light this faint is noise.
DARK = 1e-3
# In a sheet's depth, a pixel that is left out.
ABSENT = -1.0


class Sheet(NamedTuple):
    """light: (1, C, H, W), linear. depth: (1, 1, H, W) in 0..1, or ABSENT."""

    light: Tensor
    depth: Tensor


class Sheets(NamedTuple):
    """The fringe's light is premultiplied, and has its coverage as a last channel.

    is_guessed: where the backing or the solid sheet is not what the photo shows.
    """

    solid: Sheet
    fringe: Sheet
    backing: Sheet
    is_guessed: Tensor


def sheets_of(scene: Scene, plate: Tensor | None) -> Sheets:
    """plate: the light of the same view without what is in front."""
    light = scene.light_of(scene.pixels.to(scene.device))
    (alpha, far, near), far_light = _layers(scene, light)
    is_soft = (alpha < OPAQUE) & (near - far > LEAST_STEP)
    depth = torch.where(is_soft, far, far.lerp(near, alpha))
    behind_tears = depth.masked_fill(dilate(depth, 1) - depth <= LEAST_STEP, 1)
    is_edge, is_rim = ((depth - erode(behind_tears, reach) > LEAST_STEP) & ~is_soft for reach in (REACH, 2 * REACH))
    coverage = torch.where(is_soft, alpha, is_rim.float())
    seen = torch.where(is_soft, far_light.div_((1 - alpha).clamp_(min=1 - OPAQUE)), light)

    is_far_side = (dilate(near, 1) - depth > LEAST_STEP) & (coverage < 0.5)
    guess = _carried_on(Sheet(seen, depth), is_far_side, coverage)
    if plate is None:
        clear = torch.where(is_far_side & (coverage < CLEAR_COVERAGE), light, guess.light)
        seen = torch.where(is_soft, seen.clamp(erode(clear, COLOUR_REACH), dilate(clear, COLOUR_REACH)), seen)
        doubt = scene.layering.estimated * (scene.matte is None)
        hiding = smoothstep(coverage.lerp(dilate(coverage, HALO), doubt), *HIDING)
    else:
        guess = guess._replace(light=plate)
        hiding = ramp(alpha, 0, CLEAR_COVERAGE)
    solid = seen.lerp_(guess.light, torch.where(is_soft, hiding, is_edge))
    covering = ramp(depth - guess.depth, LEAST_STEP / 2, LEAST_STEP)
    backing = Sheet(solid.lerp(guess.light, covering), depth.minimum(guess.depth))

    # A pixel that is darker than what is behind it must hide at least that much.
    coverage = coverage.maximum((1 - (light + DARK) / (solid.clamp(min=0) + DARK)).amax(1, keepdim=True))
    fringe = torch.cat([light.addcmul(coverage - 1, solid), coverage], 1)
    has_light = (dilate(coverage, HALO) > DARK) & (is_soft | is_rim)
    fringe_depth = torch.where(is_soft, near, depth).masked_fill_(~has_light, ABSENT)
    # With an empty pixel around it, so that its edge stays where it is as it lands between pixels.
    fringe_depth = torch.where(has_light, fringe_depth, dilate(fringe_depth, 1))
    is_guessed = (covering > 0) | (coverage > CLEAR_COVERAGE)
    return Sheets(Sheet(solid, depth.masked_fill(is_edge, ABSENT)), Sheet(fringe, fringe_depth), backing, is_guessed)


def _layers(scene: Scene, light: Tensor) -> tuple[Layers, Tensor]:
    """Of the whole picture, with the far side's light."""
    depths = light.new_empty(3, 1, 1, *scene.size)
    far_light = torch.empty_like(light)
    for box in tiles_of(scene.size, 8, scene.device):
        layers = scene.layering.layers(box, light[box.window])
        depths[box.window] = torch.stack(layers)
        far_light[box.window] = scene.layering.far_light(box, light[box.window], layers)
    return Layers(*depths), far_light


def _carried_on(seen: Sheet, is_far_side: Tensor, coverage: Tensor) -> Sheet:
    """The far side of each step, spread smoothly behind the near one. Without any step, the picture itself."""
    covered = (coverage + dilate(coverage, 1)) / 2
    weights = is_far_side * MOST_WEIGHT / (1 + (covered / CLEAR_COVERAGE) ** 2) + ~is_far_side.any()
    # Averaged as roots, or one lamp would light a whole strip.
    roots, depth = filled(torch.cat([seen.light.clamp(min=0).sqrt_(), seen.depth], 1), weights).tensor_split([-1], 1)
    return Sheet(blur(roots, BACKING_SIGMA).square_(), depth)
