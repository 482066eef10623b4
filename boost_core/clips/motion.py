"""Following a shot from frame to frame: what moved where, and where it still looks the same."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import Size, cell_means, dilate, fade, luma, resize, slope, smoothstep, spread, view
from .fitting import fit_line
from .flow import CELL, box_blur, centres, find_flow, standardised, warp
from .shots import BLANK_SPAN, CLEAR_CONTRAST

# Motion is found at this long side.
MOTION_SIDE = 320
# Once motion and exposure are undone, colours this many contrasts apart show different things.
MISMATCH = (0.2, 0.5)
# A dissolve changes each frame too little to mismatch, but always the same way. So changes are summed, keeping this
# much each frame, and the past is dropped as their median passes these contrasts.
CHANGE_MEMORY = 0.85
DISSOLVING = (0.025, 0.06)
# Whatever moves is registered only to about this many pixels, so its texture changes as a dissolve's would.
FLOW_ERROR = 0.3
# A dark picture has as much noise as any, so differences are measured in no smaller contrast than this.
NOISY_CONTRAST = 0.08
# Around a moving thing, flow drags its surroundings along. It is doubted as it stretches the picture by these shares,
# and within this many cells of that or of a mismatch.
STRAINS = (0.03, 0.1)
DOUBT_REACH = 2


class SmallFrame(NamedTuple):
    """A frame, small and on the device. Its contrast is 0 if it is blank."""

    colour: Tensor
    grey: Tensor
    contrast: float

    @staticmethod
    def of(picture: Tensor, device: torch.device | None) -> SmallFrame:
        colour = view(picture, Size.of(picture.shape).within(MOTION_SIDE), device).contiguous()
        grey = luma(colour)
        coarse = cell_means(colour, CELL)
        span = (coarse.amax((2, 3)) - coarse.amin((2, 3))).max()
        return SmallFrame(colour, grey, (spread(grey) * (span > BLANK_SPAN)).item())


class Motion(NamedTuple):
    """flow: back to the last frame that was not blank.

    matches: from 0 to 1, where it finds the same thing there. doubt: where it may be wrong all the same.
    trust: from 0 to 1, what that frame is worth at all.
    """

    flow: Tensor
    matches: Tensor
    doubt: Tensor
    trust: Tensor


class MotionEstimator:
    """Is shown a shot's frames in order, leaving out blank ones."""

    def __init__(self) -> None:
        self._last: SmallFrame | None = None
        self._change: Tensor | None = None

    def follow(self, frame: SmallFrame) -> Motion | None:
        last = self._last
        self._last = frame
        if last is None:
            return None
        flow = find_flow(standardised(last.grey), standardised(frame.grey))
        error = _difference(warp(last.colour, flow), frame)
        size = Size.of(flow.shape).scaled(2)
        came_from_inside = (flow + centres(Size.of(flow.shape), flow.device)).abs().amax(1, keepdim=True) < 1
        mismatch = dilate(smoothstep(resize(error.abs().amax(1, keepdim=True), size), *MISMATCH), 1)

        change = cell_means(luma(error), CELL)
        self._change = change if self._change is None else change + CHANGE_MEMORY * warp(self._change, flow)
        trust = fade((self._change.abs() - _misregistration(flow, frame)).median(), *DISSOLVING)
        # In a fade in, each frame knows better than the one before.
        clearer = min(1, last.contrast / min(frame.contrast, CLEAR_CONTRAST))
        grid = Size.of(flow.shape)
        strain = slope(flow).amax(1, keepdim=True) * (max(grid) / 2)
        doubt = box_blur(dilate(smoothstep(strain, *STRAINS).maximum(resize(mismatch, grid)), DOUBT_REACH))
        matches = box_blur(1 - mismatch) * resize(came_from_inside.float(), size)
        return Motion(flow, matches, doubt, trust * clearer**2)


def _misregistration(flow: Tensor, frame: SmallFrame) -> Tensor:
    """On the flow's grid and in contrasts, how much of a change may be the flow's own error."""
    pixels = flow.abs().amax(1, keepdim=True) * (max(frame.grey.shape) / 2)
    return pixels.clamp(max=FLOW_ERROR) * cell_means(slope(frame.grey), CELL) / max(frame.contrast, NOISY_CONTRAST)


def _difference(earlier: Tensor, frame: SmallFrame) -> Tensor:
    """In contrasts, once each channel has the exposure that fits most of the picture."""
    contrast = max(frame.contrast, NOISY_CONTRAST)
    before, after = (cell_means(each, CELL) for each in (earlier, frame.colour))
    line = fit_line(before, after, torch.ones_like(before), contrast * 3)
    return (frame.colour - line.applied(earlier)) / contrast
