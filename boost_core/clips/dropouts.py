"""Bringing back a thing that the network loses for a few frames, such as a swinging bag.

It must be nearer both before and after, where the flow finds it and it looks the same, and it must show in the
picture. A trail has only a past, and a real change only a future, so neither is touched.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from ..merging import Boosted
from ..ops import Size, blur, cell_means, dilate, erode, fade, luma, masked_blur, resize, slope, smoothstep
from .fitting import fit_line
from .flow import CELL, warp

# A frame is compared with those this many before it, and after it. The flow holds a small thing no longer.
LAGS = (4, 8, 13)
# Colours this many contrasts apart, within this sigma, show different things.
MISMATCH = (0.5, 0.8)
MISMATCH_SIGMA = 1.5
# The flow has dragged a background along where, all told, it stretches the picture by these shares.
STRAINS = (0.38, 0.5)
# A thing is lost if it is nearer by these shares of the range than all that the frame has within the flow's error...
LOST = (0.03, 0.08)
FLOW_ERROR = 2
# ...and is brought back this many pixels around that.
REACH = 4
# It must differ by these contrasts from the background within this sigma, beyond what that differs from itself.
CONTRASTS = (0.45, 0.7)
BACKGROUND_SIGMA = 5


class Track(NamedTuple):
    """A frame at the size at which motion is found. span: its depth's range.

    colour_and_depth: (1, 4, h, w), with the colour in contrasts. flow: back to the frame before, if there is one.
    """

    colour_and_depth: Tensor
    flow: Tensor | None
    span: float


def without_dropouts(frames: Iterable[tuple[Boosted, Track | None]]) -> Iterator[Boosted]:
    """Holds each map until the frames after it have come."""
    waiting: deque[Boosted] = deque()
    tracks: deque[Track | None] = deque(maxlen=2 * LAGS[-1] + 1)

    def oldest() -> Boosted:
        now = len(tracks) - len(waiting)
        return _restored(waiting.popleft(), list(tracks), now)

    for depth, track in frames:
        waiting.append(depth)
        tracks.append(track)
        if len(waiting) > LAGS[-1]:
            yield oldest()
    while waiting:
        yield oldest()


def _restored(depth: Boosted, tracks: Sequence[Track | None], now: int) -> Boosted:
    track = tracks[now]
    before, after = (_followed(tracks, now, direction) for direction in (-1, 1))
    if not (track and before and after):
        return depth
    seen = _as_seen(torch.cat(before + after), track)
    floor = torch.minimum(*(side.amax(0, keepdim=True) for side in seen.split([len(before), len(after)])))
    lost = erode(floor, 1) - dilate(track.colour_and_depth[:, 3:], FLOW_ERROR)
    if lost.max() < LOST[0] * track.span:
        return depth
    share = blur(dilate(smoothstep(lost / track.span, *LOST) * _stands_out(track, floor), REACH), 1)
    # A closing, since a buckle or a glint on the thing does not match.
    floor = blur(erode(dilate(floor, 1), 1), 0.5)
    floor, share = resize(torch.cat([floor, share], 1).cpu(), depth.size)[0]
    return replace(depth, values=depth.values.lerp(depth.values.maximum(floor), share))


def _stands_out(track: Track, floor: Tensor) -> Tensor:
    """From 0 to 1, against what lies behind. Where a white dog has left a white floor, that floor would match it."""
    grey = luma(track.colour_and_depth[:, :3])
    is_behind = (floor <= blur(floor, BACKGROUND_SIGMA)).float()
    contrast = (grey - masked_blur(grey, is_behind + 1e-3, BACKGROUND_SIGMA)).abs_()
    texture = masked_blur(contrast, is_behind + 1e-3, BACKGROUND_SIGMA)
    return smoothstep(erode(blur(contrast, 1), 1) - texture, *CONTRASTS)


def _followed(tracks: Sequence[Track | None], now: int, direction: int) -> list[Tensor]:
    """The frames at each lag in one direction, as far as the flow leads, moved to where their things are now.

    Each gains a last channel: how far that flow is believed.
    """
    found = []
    total = None
    for lag in range(1, LAGS[-1] + 1):
        index = now + direction * lag
        other = tracks[index] if 0 <= index < len(tracks) else None
        later = other if direction > 0 else tracks[index + 1]
        if not other or not later or later.flow is None:
            break
        step = later.flow * -direction
        total = step if total is None else total + warp(step, total)
        if lag in LAGS:
            strain = slope(total).amax(1, keepdim=True) * (max(total.shape[2:]) / 2)
            moved = warp(other.colour_and_depth, total)
            found.append(torch.cat([moved, resize(fade(strain, *STRAINS), Size.of(moved.shape))], 1))
    return found


def _as_seen(others: Tensor, track: Track) -> Tensor:
    """Each other frame's depth in this one's units where they look the same, and this one's own elsewhere."""
    colour, depth = track.colour_and_depth.split(3, 1)
    other_colours, other_depths, belief = others.split([3, 1, 1], 1)
    same = fade(blur((other_colours - colour).abs_().amax(1, keepdim=True), MISMATCH_SIGMA), *MISMATCH).mul_(belief)
    theirs, ours, weights = (cell_means(each, CELL) for each in (other_depths, depth, same))
    line = fit_line(theirs, ours.expand_as(theirs), weights, track.span)
    return depth.lerp(line.applied(other_depths), same)
