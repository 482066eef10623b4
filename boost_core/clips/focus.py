"""Pulling focus through a clip: staying on a subject as it moves, without a jolt."""

import torch
from torch import Tensor

from ..depth_map import DepthMap
from ..ops import TINY, Size, resize
from .flow import centres, find_flow, standardised
from .motion import Look
from .shots import find_shots

# The subject is what lies within this share of the picture's half width of the point, this near to it in depth (as a
# share of the range), and this near to the colour that it has had.
WINDOW_SIGMA = 0.08
DEPTH_SIGMA = 0.05
COLOUR_SIGMA = 0.15
# Each frame, the point moves this far towards the middle of that, and that colour this far towards what is there.
CENTRING, RECOLOURING = 0.5, 0.05
# With nothing there that is even this much like it, the subject is hidden, and the point waits.
LOST = 0.02
# The focus covers two thirds of a jump in about twice this many seconds, starting and ending gently.
EASING_SECONDS = 0.12


class FocusPuller:
    """Is shown a clip's frames in order. Each cut starts afresh.

    point: (x, y) in 0..1, on the subject in each shot's first frame. hold: stay at the distance that it has there.
    """

    def __init__(self, point: tuple[float, float] | None, hold: bool) -> None:
        self._start, self._hold, self._blank = point, hold, False
        self._last: tuple[Tensor, Look] | None = None
        self._place = self._subject = torch.empty(0)
        self._eased: tuple[float, float] | None = None

    def aim(self, picture: Tensor, depth: DepthMap) -> tuple[float, float] | None:
        """Where the subject is in this frame."""
        look = Look.of(picture, None)
        self._blank = not look.contrast
        if look.contrast:
            if self._last and len(find_shots([self._last[0], picture])) > 1:
                self._last = self._eased = None
            if self._start and not self._hold:
                self._track(look, depth)
            self._last = picture, look
        if not self._place.numel():
            return self._start
        x, y = ((self._place.flatten() + 1) / 2).tolist()
        return x, y

    def ease(self, measured: float, seconds: float) -> float:
        """The focus for the frame last aimed at, from what was measured in it and how long it lasts."""
        if self._blank:
            return measured
        near, far = self._eased or (measured, measured)
        if not self._hold:
            share = seconds / (seconds + EASING_SECONDS)
            near += share * (measured - near)
            far += share * (near - far)
        self._eased = near, far
        return far

    def _track(self, look: Look, depth: DepthMap) -> None:
        size = Size.of(look.grey.shape)
        places = centres(size, look.grey.device)
        features = torch.cat(
            [resize(depth.normalised()[None, None], size) / DEPTH_SIGMA, look.colour / COLOUR_SIGMA], 1
        )
        aspect = torch.tensor([size.width, size.height]).view(1, 2, 1, 1) / max(size)

        def distances(place: Tensor) -> Tensor:
            return ((place - self._place) * aspect / WINDOW_SIGMA).square().sum(1, keepdim=True)

        if self._last is None:
            self._place = 2 * torch.tensor(self._start).view(1, 2, 1, 1).float() - 1
            self._subject = features.flatten(2)[..., distances(places).argmin(), None, None]
            return
        flow = resize(find_flow(standardised(self._last[1].grey), standardised(look.grey)), size)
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
