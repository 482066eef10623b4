"""Pulling focus through a clip: staying on a subject as it moves, without a jolt."""

from collections.abc import Callable

import torch
from torch import Tensor

from ..depth_map import DepthMap
from ..ops import TINY, Focus, Size, resize, smoothstep
from ..options import Following
from .flow import centres, find_flow, standardised
from .motion import SmallFrame
from .shots import find_shots

# The subject is what lies within this share of the picture's half width of the point, this near to it in depth (as a
# share of the range), and this near to the colour that it has had.
WINDOW_SIGMA = 0.08
DEPTH_SIGMA = 0.05
COLOUR_SIGMA = 0.15
CENTRING = 0.5  # Each frame, the point moves this far towards the middle of that...
RECOLOURING = 0.05  # ...and that colour this far towards what is there.
# With nothing there that is even this much like it, the subject is hidden, and the point waits.
LOST = 0.02
# The focus covers two thirds of a jump in about twice this many seconds, starting and ending gently.
EASING_SECONDS = 0.12


class FocusPuller:
    """The focus through a clip, whose frames it is shown in order. A point is one in each shot's first frame."""

    def __init__(self, focus: Focus, following: Following) -> None:
        self._following = following
        self._first = Autofocus(focus, following.hold_focus)
        target = (following.pull_x, following.pull_y) if following.pull_by == "point" else following.pull_to
        self._second = None if following.pull_by == "none" else Autofocus(target, following.hold_focus)

    def focus(
        self, picture: Tensor, depth: DepthMap, measure: Callable[[Focus], float], time: float, duration: float
    ) -> float:
        """`measure` gives the depth at a point or under a mask. Times are in seconds."""
        first = self._first.ease(measure(self._first.aim(picture, depth)), duration)
        if not self._second:
            return first
        second = self._second.ease(measure(self._second.aim(picture, depth)), duration)
        start = self._following.pull_start
        share = smoothstep(torch.tensor(time - start), 0, max(self._following.pull_end - start, TINY)).item()
        return first + share * (second - first)


class Autofocus:
    """Stays on one subject. Each cut starts afresh. hold: stay at the distance that it has then."""

    def __init__(self, focus: Focus, hold: bool) -> None:
        self._focus = focus
        self._hold = hold
        self._is_blank = False
        self._last: tuple[Tensor, SmallFrame] | None = None
        self._place = self._subject = torch.empty(0)
        self._filtered: tuple[float, float] | None = None

    def aim(self, picture: Tensor, depth: DepthMap) -> Focus:
        """Where the subject is in this frame, if it was given as a point."""
        frame = SmallFrame.of(picture, None)
        self._is_blank = not frame.contrast
        if frame.contrast:
            if self._last and len(find_shots([self._last[0], picture])) > 1:
                self._last = self._filtered = None
            if isinstance(self._focus, tuple | list) and not self._hold:
                self._track(frame, depth)
            self._last = picture, frame
        if not self._place.numel():
            return self._focus
        x, y = ((self._place.flatten() + 1) / 2).tolist()
        return x, y

    def ease(self, measured: float, seconds: float) -> float:
        """The depth measured in the frame last aimed at, which lasts so long, through two low-pass filters."""
        if self._is_blank:
            return measured
        once, twice = self._filtered or (measured, measured)
        if not self._hold:
            share = seconds / (seconds + EASING_SECONDS)
            once += share * (measured - once)
            twice += share * (once - twice)
        self._filtered = once, twice
        return twice

    def _track(self, frame: SmallFrame, depth: DepthMap) -> None:
        size = Size.of(frame.grey.shape)
        places = centres(size, frame.grey.device)
        small_depth = resize(depth.normalised()[None, None], size)
        features = torch.cat([small_depth / DEPTH_SIGMA, frame.colour / COLOUR_SIGMA], 1)
        aspect = torch.tensor([size.width, size.height]).view(1, 2, 1, 1) / max(size)

        def distances(place: Tensor) -> Tensor:
            return ((place - self._place) * aspect / WINDOW_SIGMA).square().sum(1, keepdim=True)

        if self._last is None:
            self._place = 2 * torch.tensor(self._focus).view(1, 2, 1, 1).float() - 1
            self._subject = features.flatten(2)[..., distances(places).argmin(), None, None]
            return
        flow = resize(find_flow(standardised(self._last[1].grey), standardised(frame.grey)), size)
        unlike = (features - self._subject).square().sum(1, keepdim=True)
        # Mean shift, among the pixels that came from around the point.
        weights = torch.exp(-(distances(places + flow) + unlike).clamp(max=60) / 2)

        def average(values: Tensor) -> Tensor:
            return (values * weights).sum((2, 3), keepdim=True) / (weights.sum() + TINY)

        if weights.max() < LOST:
            return
        self._place = (self._place - average(flow)).lerp(average(places), CENTRING).clamp(-1, 1)
        rates = torch.tensor([1, *[RECOLOURING] * 3]).view(1, 4, 1, 1)
        self._subject = self._subject.lerp(average(features), rates)
