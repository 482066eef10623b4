"""Once the base is known: dropping the patches that can add nothing to it.

A patch earns its pass where depth is intricate. One plain outline is left to the outline network. This runs on the CPU,
as all planning does.
"""

import math
from dataclasses import replace

import torch
from torch import Tensor

from ..ops import Box, Size, blur, dilate, erode, fade, luma, resize, smoothstep, span_of, view
from ..outlines import STEP_WIDTH, find_steps
from .plan import Level, Patch

# Lengths are in sides of what they lie in, so one straight outline across a patch is 1.
LEAST_STEP_LENGTH = 1.2  # A patch needs this much. It sets the cost on people and animals.
CLUTTERED_LENGTH = 8.5  # As the whole base nears this, a patch needs less and then none. For Middlebury's D3R.
LEAST_LINE_LENGTH = 0.7  # Or this much of thin lines that the base lacks, times their width in pixels.
# Steps are found at this long side.
STEPS_SIDE = 1024
# A line is at most twice this many pixels wide, and has this contrast.
LINE_RADIUS = 2
LINE_CONTRASTS = (0.04, 0.1)
# It is texture instead where, within this sigma, this share of the pixels are on lines of even this contrast.
TEXTURE_SIGMA = 10
TEXTURE_SHARES = (0.15, 0.25)
TEXTURE_CONTRASTS = (0.015, 0.04)
# This share of a patch's side, at each rim, is its neighbour's to refine.
RIM = 0.12
# A level has stopped changing the map when the relief that it adds, finer than this sigma, is this share of the range.
RELIEF_SIGMA = 8
SETTLED = 0.01


class Pruner:
    """Judges patches by one picture, as the network is shown it, and by its base, (1, 1, h, w)."""

    def __init__(self, picture: Tensor, base: Tensor) -> None:
        self._picture = picture
        small = resize(base, Size.of(base.shape).within(STEPS_SIDE)).cpu()
        self._span = span_of(small)
        self._steps = find_steps(small, self._span)[2]
        self._clutter = (_length(self._steps) / STEP_WIDTH / CLUTTERED_LENGTH) ** 2
        self._is_settled = False

    def wanted(self, level: Level) -> set[Patch]:
        steps = {patch: self._steps[_core(patch, level, Size.of(self._steps.shape)).window] for patch in level.patches}
        lengths = {patch: _length(part) / STEP_WIDTH + self._clutter for patch, part in steps.items()}
        wanted = {patch for patch in level.patches if lengths[patch] >= LEAST_STEP_LENGTH and not self._is_settled}
        if len(wanted) < len(level.patches):
            grey = luma(view(self._picture, level.canvas)).cpu()
            for patch in set(level.patches) - wanted:
                lines = _thin_lines(grey[_core(patch, level, level.canvas).window])
                unknown = 1 - resize(dilate(steps[patch], 3), Size.of(lines.shape))
                if _length(lines * unknown) >= LEAST_LINE_LENGTH:
                    wanted.add(patch)
        return wanted

    def note_change(self, level: Level, before: Tensor, after: Tensor) -> None:
        """After a level that changed little, only thin lines are worth a finer one."""
        change = after - resize(before, level.canvas)
        relief = (change - blur(change, RELIEF_SIGMA)).square_().cpu()
        energies = [relief[_core(patch, level, level.canvas).window].mean() for patch in level.patches]
        self._is_settled = bool(torch.stack(energies).mean().sqrt() < SETTLED * self._span)


def pruned(level: Level, pruners: list[Pruner]) -> Level:
    """With the patches that any of a shot's pictures wants."""
    wanted = set[Patch]().union(*(pruner.wanted(level) for pruner in pruners))
    return replace(level, patches=tuple(patch for patch in level.patches if patch in wanted))


def _core(patch: Patch, level: Level, grid: Size) -> Box:
    """The patch without those of its rims that lie inside the picture, on a grid of any size."""
    box = patch.box
    rim = round(RIM * min(box.size))
    top = box.top + rim * (box.top > 0)
    left = box.left + rim * (box.left > 0)
    bottom = box.bottom - rim * (box.bottom < level.canvas.height)
    right = box.right - rim * (box.right < level.canvas.width)
    return Box(top, left, bottom - top, right - left).mapped(level.canvas, grid)


def _length(on_line: Tensor) -> float:
    return on_line.sum().item() / math.sqrt(on_line.numel())


def _thin_lines(grey: Tensor) -> Tensor:
    """From 0 to 1, by a morphological top-hat: wires, twigs and stray hairs against a plain ground."""
    opened = dilate(erode(grey, LINE_RADIUS), LINE_RADIUS)
    closed = erode(dilate(grey, LINE_RADIUS), LINE_RADIUS)
    contrast = torch.maximum(grey - opened, closed - grey)
    texture = blur(smoothstep(contrast, *TEXTURE_CONTRASTS), TEXTURE_SIGMA)
    return smoothstep(contrast, *LINE_CONTRASTS) * fade(texture, *TEXTURE_SHARES)
