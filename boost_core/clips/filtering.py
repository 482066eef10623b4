"""A recursive filter along the optical flow: each surface keeps most of the depth that earlier frames gave it."""

import torch
from torch import Tensor

from ..ops import Size, dilate, erode, fade, masked_blur, resize
from .fitting import Line, fit_line
from .flow import standardised, warp
from .motion import Motion

# Each frame keeps this much of what the frames before it said about the same surface.
MEMORY = 0.98
# It keeps less as they disagree by these shares of the range: that is a real change, or another surface.
DISAGREEMENT = (0.01, 0.16)
# Where the flow is in doubt, this share of that is enough, so that moving things leave no trail.
DOUBTED_SHARE = 0.45
# A step may be held this many pixels, or this share of the long side, from where the frame has it, which stops
# outlines from shimmering...
STEP_REACH = 2
STEP_SHARE = 1 / 640
# ...unless the pixel's own brightness has changed by this many contrasts.
PIXEL_MISMATCH = (0.15, 0.4)
# What has no past takes the correction of the surfaces around it, over this share of the long side.
FILL_SIGMA = 0.02


class TemporalFilter:
    """The steadied map of the last frame. It is always brought to the new frame's units, so it cannot drift."""

    def __init__(self, same_units: bool = False) -> None:
        """same_units: every frame comes in them already."""
        self._same_units = same_units
        self._past: Tensor | None = None

    def correct(
        self, values: Tensor, span: float, motion: Motion | None, grey: Tensor | None = None
    ) -> tuple[Tensor, Line | None]:
        """What to add to (1, 1, h, w) `values`, and the line from the last frame's units to theirs.

        grey: the frame at that size, if the map's outlines are on the picture's own and are to be held still.
        """
        guide = [] if grey is None else [standardised(grey)]
        correction = torch.zeros_like(values)
        line = None
        if motion and self._past is not None:
            earlier, *earlier_guide = warp(self._past, motion.flow).split(1, 1)
            if not self._same_units:
                grid = Size.of(motion.flow.shape)
                line = fit_line(resize(earlier, grid), resize(values, grid), resize(motion.matches, grid), span)
                earlier = line.applied(earlier)
            same, doubt = (resize(each, Size.of(values.shape)) for each in (motion.matches, motion.doubt))
            nearest = values
            if guide:
                same = fade((earlier_guide[0] - guide[0]).abs_(), *PIXEL_MISMATCH).mul_(same)
                reach = max(STEP_REACH, round(STEP_SHARE * max(values.shape)))
                # A moving outline is not held, since the flow's errors would fray it.
                nearest = earlier.clamp(erode(values, reach), dilate(values, reach)).lerp_(values, doubt)
            tolerance = torch.rsub(doubt, span, alpha=span * (1 - DOUBTED_SHARE))
            same = fade((earlier - nearest).abs_().div_(tolerance), *DISAGREEMENT).mul_(same)
            correction = _filled(earlier - values, same, Size.of(motion.flow.shape)).mul_(MEMORY * motion.trust)
        self._past = torch.cat([values + correction, *guide], 1)
        return correction, line


def _filled(difference: Tensor, same: Tensor, grid: Size) -> Tensor:
    coarse = resize(difference * same, grid)
    known = resize(same, grid)
    around = masked_blur(coarse / (known + 1e-6), known, FILL_SIGMA * max(grid), floor=0.05)
    return resize(around, Size.of(difference.shape)).lerp(difference, same)
