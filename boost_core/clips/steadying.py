"""Steadying a shot's depth: one pass filters each frame, and a second gives them all the same units and range."""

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
from .memory import Memory
from .motion import Follower, SmallFrame
from .ranges import envelope
from .shots import CLEAR_CONTRAST, clear_frames

# Maps are filtered at this long side; those whose steps are on the picture's own outlines, at the second.
SOFT_SIDE, SHARP_SIDE = 480, 4096
# A frame's own range leaves out this many quantiles at each end, but is never less than this share of the whole.
TAIL, LEAST_SPAN = 10, 0.2
# Even in a dissolve, or over open water, a frame is tied to the one before by this much, so its range cannot jitter.
LEAST_TRUST = 0.25
# A blank frame's say. It is above zero only so that the frame has an answer.
LEAST_CLARITY = 1e-6


class Spool(Protocol):
    """Where a shot's maps wait for the second pass: a list, or a file."""

    def append(self, depth: Boosted, /) -> None: ...
    def clear(self) -> None: ...
    def __iter__(self) -> Iterator[Boosted]: ...


class Unsteady(NamedTuple):
    """A frame as the network was shown it, its map, and the user's own map if it was made from one."""

    picture: Tensor
    depth: Boosted
    own: DepthMap | None
    framing: Framing
    device: torch.device


def steady(frames: Iterable[Unsteady], sharp: bool, spool: Spool) -> Iterator[Boosted]:
    """One shot's maps. Memory holds about four kilobytes for each, besides the spool.

    sharp: whether their steps have been moved onto the pictures' outlines.
    """
    spool.clear()
    name = uuid4()
    shot = _FirstPass(sharp)
    for frame in frames:
        spool.append(shot.filtered(frame))
    quantiles = torch.frombuffer(shot.quantiles, dtype=torch.float32).view(-1, QUANTILES)
    contrasts = torch.tensor(shot.contrasts)
    if shot.from_own:
        # The user's maps set the units and the range, whatever the pictures show.
        shared = envelope(quantiles)
        yield from (replace(depth, quantiles=shared, shot=name) for depth in spool)
        return

    clarity = (contrasts / contrasts.max().clamp(TINY, CLEAR_CONTRAST)).square().clamp(LEAST_CLARITY, 1)
    solved = shot.alignment.solve(*(each.double().numpy() for each in (quantiles[:, TAIL], _span(quantiles), clarity)))
    scales, shifts = (torch.from_numpy(each).float() for each in solved)
    shared = envelope(quantiles.mul_(scales[:, None]).add_(shifts[:, None])[clear_frames(shot.contrasts)])
    far, near = shared[0].item(), shared[-1].item()
    if shot.flatten_blanks and not all(shot.contrasts):
        notify("Blank frames were made flat and far. Turn flatten_blanks off to keep their depth.")
    for depth, scale, shift, contrast in zip(spool, scales.tolist(), shifts.tolist(), shot.contrasts, strict=True):
        if shot.flatten_blanks and not contrast:
            scale, shift = 0, far
        depth.values.mul_(scale).add_(shift).clamp_(far, near)
        depth.origin.values.mul_(scale).add_(shift)
        yield replace(depth, quantiles=shared, shot=name)


def _span(quantiles: Tensor) -> Tensor:
    whole = quantiles[..., -1] - quantiles[..., 0]
    return (quantiles[..., -1 - TAIL] - quantiles[..., TAIL]).maximum(LEAST_SPAN * whole).clamp(min=TINY)


class _FirstPass:
    """Filters each map in its own units, and notes what ties those to the others'."""

    def __init__(self, sharp: bool) -> None:
        self.from_own, self.flatten_blanks, self.alignment = False, False, Alignment()
        # Flat arrays, since thousands of small tensors among the large ones would fragment the heap.
        self.quantiles, self.contrasts = array("f"), array("f")
        self._sharp, self._follower, self._last_seen = sharp, Follower(), 0
        self._map, self._origin, self._detail = Memory(), Memory(), Memory(same_units=True)

    def filtered(self, frame: Unsteady) -> Boosted:
        depth, look = frame.depth, SmallFrame.of(frame.picture, frame.device)
        self.from_own, self.flatten_blanks = depth.origin.is_own, frame.framing.flatten_blanks
        # A flat map has as little to say as a blank picture.
        contrast = look.contrast if depth.quantiles[0] < depth.quantiles[-1] else 0
        values, origin = (
            self._corrected(frame, look) if contrast else (depth.values.clone(), depth.origin.values.clone())
        )
        quantiles = (frame.own or depth).quantiles
        if not depth.origin.is_own:
            far, near = torch.stack(values.aminmax()).cpu()
            quantiles = torch.cat([far[None], quantiles[1:-1].clamp(far, near), near[None]])
        self.quantiles.extend(quantiles.tolist())
        self.contrasts.append(contrast)
        return replace(depth, values=values.cpu(), origin=depth.origin._replace(values=origin.cpu()))

    def _corrected(self, frame: Unsteady, look: SmallFrame) -> tuple[Tensor, Tensor]:
        depth, index, span = frame.depth, len(self.contrasts), _span(frame.depth.quantiles).item()
        values, origin = depth.values[None, None].to(frame.device), depth.origin.values.to(frame.device)
        size, motion = depth.size.within(SHARP_SIDE if self._sharp else SOFT_SIDE), self._follower.follow(look)
        small, grey = resize(values, size), luma(view(frame.picture, size, frame.device)) if self._sharp else None
        if depth.origin.is_own:
            detail = small - resize_depth(frame.framing.framed(origin), size)
            return _plus(values, self._detail.correct(detail, span, motion, grey)[0])[0, 0], depth.origin.values

        correction, line = self._map.correct(small, span, motion, grey)
        if motion and line:
            weight = motion.matches.mean() * motion.trust.clamp(min=LEAST_TRUST)
            self.alignment.tie(self._last_seen, index, line, weight.square())
        self.alignment.tie_to_keyframe(index, look.grey, look.contrast, small + correction, span)
        self._last_seen, values = index, _plus(values, correction)
        if self._sharp:
            # The origin has none of the map's outlines, and so needs a correction of its own.
            correction = self._origin.correct(resize(origin, size.within(SOFT_SIDE)), span, motion)[0]
        return values[0, 0], _plus(origin, correction)


def _plus(values: Tensor, correction: Tensor) -> Tensor:
    return values + resize(correction, Size.of(values.shape))
