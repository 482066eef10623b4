"""Steadying a shot's depth: one pass filters each frame, and a second gives them all the same units and range."""

import math
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple, Protocol
from uuid import uuid4

import torch
from torch import Tensor

from ..depth_map import QUANTILES, DepthMap
from ..framing import Framing
from ..merging import Boosted
from ..notices import notify
from ..ops import TINY, Size, luma, resize, resize_depth, view
from .alignment import Alignment
from .dropouts import Track, without_dropouts
from .filtering import TemporalFilter
from .motion import Motion, MotionEstimator, SmallFrame
from .ranges import envelope
from .shots import CLEAR_CONTRAST, clear_frames

SOFT_SIDE = 480  # Maps are filtered at this long side...
SHARP_SIDE = 4096  # ...or at this, if their steps are on the picture's own outlines.
TAIL = 10  # A frame's own range leaves out this many quantiles at each end...
LEAST_SPAN = 0.2  # ...but is never less than this share of the whole.
# Even in a dissolve, or over open water, a frame is tied to the one before by this much, so its range cannot jitter.
LEAST_TRUST = 0.25
# A blank frame's weight. It is above zero only so that the frame has an answer.
LEAST_CLARITY = 1e-6


class Spool(Protocol):
    """Where a shot's maps wait for the second pass: a list, or a file."""

    def append(self, depth: Boosted, /) -> None: ...
    def clear(self) -> None: ...
    def __iter__(self) -> Iterator[Boosted]: ...


class UnsteadyFrame(NamedTuple):
    """A frame as the network was shown it, its map, and the user's own map if it was made from one."""

    picture: Tensor
    depth: Boosted
    own: DepthMap | None
    framing: Framing
    device: torch.device


def steady(frames: Iterable[UnsteadyFrame], sharp: bool, spool: Spool) -> Iterator[Boosted]:
    """One shot's maps. Memory holds about four kilobytes for each, besides the spool.

    sharp: whether their steps have been moved onto the pictures' outlines.
    """
    spool.clear()
    name = uuid4()
    shot = _FirstPass(sharp)
    for depth in without_dropouts(map(shot.filtered, frames)):
        spool.append(depth)
    quantiles = torch.frombuffer(shot.quantiles, dtype=torch.float32).view(-1, QUANTILES)
    contrasts = torch.tensor(shot.contrasts)
    if shot.from_own:
        # The user's maps set the units and the range, whatever the pictures show.
        shared = envelope(quantiles)
        yield from (
            replace(depth, values=depth.in_same_units(depth.values), quantiles=shared, shot=name) for depth in spool
        )
        return

    clarity = (contrasts / contrasts.max().clamp(TINY, CLEAR_CONTRAST)).square().clamp(LEAST_CLARITY, 1)
    fars, spans, weights = (each.double().numpy() for each in (quantiles[:, TAIL], _span(quantiles), clarity))
    solved = shot.alignment.solve(fars, spans, weights, shot.is_metric)
    scales, shifts = (torch.from_numpy(each).float() for each in solved)
    shared = envelope(quantiles.mul_(scales[:, None]).add_(shifts[:, None])[clear_frames(shot.contrasts)])
    if shot.is_metric:
        shared.clamp_(min=shot.farthest)
    far = shared[0].item()
    near = shared[-1].item()
    if shot.flatten_blanks and not all(shot.contrasts):
        notify("Blank frames were made flat and far. Turn flatten_blanks off to keep their depth.")
    for depth, scale, shift, contrast in zip(spool, scales.tolist(), shifts.tolist(), shot.contrasts, strict=True):
        if shot.flatten_blanks and not contrast:
            scale = 0
            shift = far
        depth.values.mul_(scale).add_(shift).clamp_(far, near)
        depth.origin.values.mul_(scale).add_(shift).clamp_(min=far if shot.is_metric else -math.inf)
        yield replace(depth, quantiles=shared, shot=name, metric=shot.is_metric)


def _span(quantiles: Tensor) -> Tensor:
    whole = quantiles[..., -1] - quantiles[..., 0]
    return (quantiles[..., -1 - TAIL] - quantiles[..., TAIL]).maximum(LEAST_SPAN * whole).clamp(min=TINY)


class _FirstPass:
    """Filters each map in its own units, and notes what ties those to the others'."""

    def __init__(self, sharp: bool) -> None:
        self.from_own = False
        self.is_metric = False
        self.farthest = math.inf
        self.flatten_blanks = False
        self.alignment = Alignment()
        # Flat arrays, since thousands of small tensors among the large ones would fragment the heap.
        self.quantiles = array("f")
        self.contrasts = array("f")
        self._sharp = sharp
        self._motion = MotionEstimator()
        self._last_seen = 0
        self._map = TemporalFilter()
        self._origin = TemporalFilter()
        self._detail = TemporalFilter(same_units=True)

    def filtered(self, frame: UnsteadyFrame) -> tuple[Boosted, Track | None]:
        depth = frame.depth
        thumbnail = SmallFrame.of(frame.picture, frame.device)
        self.from_own = depth.origin.is_own
        self.is_metric = depth.metric
        self.farthest = min(self.farthest, depth.range(0)[0])
        self.flatten_blanks = frame.framing.flatten_blanks
        # A flat map has as little weight as a blank picture.
        contrast = thumbnail.contrast if depth.quantiles[0] < depth.quantiles[-1] else 0
        motion = self._motion.follow(thumbnail) if contrast else None
        if contrast:
            values, origin = self._corrected(frame, thumbnail, motion)
        else:
            values = depth.values.clone()
            origin = depth.origin.values.clone()
        quantiles = (frame.own or depth).quantiles
        if not depth.origin.is_own:
            far, near = torch.stack(values.aminmax()).cpu()
            quantiles = torch.cat([far[None], quantiles[1:-1].clamp(far, near), near[None]])
        self.quantiles.extend(quantiles.tolist())
        self.contrasts.append(contrast)
        track = _track(values, thumbnail, motion, _span(quantiles).item()) if contrast and not self.from_own else None
        return replace(depth, values=values.cpu(), origin=depth.origin._replace(values=origin.cpu())), track

    def _corrected(self, frame: UnsteadyFrame, thumbnail: SmallFrame, motion: Motion | None) -> tuple[Tensor, Tensor]:
        depth = frame.depth
        index = len(self.contrasts)
        span = _span(frame.depth.quantiles).item()
        values = depth.values[None, None].to(frame.device)
        origin = depth.origin.values.to(frame.device)
        size = depth.size.within(SHARP_SIDE if self._sharp else SOFT_SIDE)
        small = resize(values, size)
        grey = luma(view(frame.picture, size, frame.device)) if self._sharp else None
        if depth.origin.is_own:
            detail = small - resize_depth(frame.framing.framed(origin), size)
            return _plus(values, self._detail.correct(detail, span, motion, grey)[0])[0, 0], depth.origin.values

        correction, line = self._map.correct(small, span, motion, grey)
        if motion and line:
            weight = motion.matches.mean() * motion.trust.clamp(min=LEAST_TRUST)
            self.alignment.tie(self._last_seen, index, line, weight.square())
        self.alignment.tie_to_keyframe(index, thumbnail.grey, thumbnail.contrast, small + correction, span)
        self._last_seen = index
        values = _plus(values, correction)
        if self._sharp:
            # The origin has none of the map's outlines, and so needs a correction of its own.
            correction = self._origin.correct(resize(origin, size.within(SOFT_SIDE)), span, motion)[0]
        return values[0, 0], _plus(origin, correction)


def _track(values: Tensor, thumbnail: SmallFrame, motion: Motion | None, span: float) -> Track:
    small = resize(values[None, None], Size.of(thumbnail.grey.shape))
    colour = (thumbnail.colour - thumbnail.grey.mean()) / thumbnail.contrast
    return Track(torch.cat([colour, small], 1), motion.flow if motion else None, span)


def _plus(values: Tensor, correction: Tensor) -> Tensor:
    return values + resize(correction, Size.of(values.shape))
