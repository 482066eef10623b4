"""Finding a clip's cuts, and the frames that have little or nothing to see."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from ..ops import TINY, Size, blur, erode, gradient, luma, mean, view
from .flow import LEAST_CONTRAST, box_blur, find_flow, warp

# Cuts are looked for at this long side, in this many frames at once.
CUT_SIDE = 128
CHUNK = 32
# It is a cut when, with motion undone, the two frames' edges correlate less than this.
CUT_CORRELATION = 0.38
# Edges are compared in windows of this radius. One with less energy than this, in squared contrasts, is not counted.
WINDOW = 4
FAINT_EDGES = 1e-3
# A frame is blank if it spans no more than this, once shrinking has averaged its grain away. So is a line of a bar.
BLANK_SPAN = 6 / 255
CLEAR_CONTRAST = 0.05  # A frame is clear from this contrast, its standard deviation...
CLEAR_SHARE = 0.5  # ...or from this share of the best in its shot.
# A shot is planned on at most this many of its frames.
SAMPLES = 8


class Shot(NamedTuple):
    """samples: a few clear frames, spread over it."""

    frames: range
    samples: list[int]


def find_shots(pictures: Iterable[Tensor], device: torch.device | None = None) -> list[Shot]:
    """Reads each picture once. Blank frames stay with the shot before them, and a cut is looked for across them."""
    contrasts: list[float] = []
    cuts: list[int] = []
    last: Tensor | None = None
    for greys in _chunks(pictures):
        greys = greys.to(device)
        first = len(contrasts)
        contrasts += _contrast(greys, _inside_bars(greys)).flatten().tolist()
        seen = [index for index in range(first, len(contrasts)) if contrasts[index] > LEAST_CONTRAST]
        run = [*([] if last is None else [last]), *(greys[index - first] for index in seen)]
        if len(run) > 1:
            scores = _correlation(torch.stack(run[:-1]), torch.stack(run[1:])).tolist()
            cuts += [
                index for index, score in zip(seen[-len(scores) :], scores, strict=True) if score < CUT_CORRELATION
            ]
        last = run[-1] if run else None
    return [_shot(range(*ends), contrasts) for ends in pairwise([0, *cuts, len(contrasts)]) if contrasts]


def clear_frames(contrasts: Sequence[float]) -> list[int]:
    """Of one shot's frames, those that are neither blank nor deep in a fade. There is always one."""
    least = min(CLEAR_CONTRAST, CLEAR_SHARE * max(contrasts))
    return [index for index, contrast in enumerate(contrasts) if contrast >= least]


def spread_over(frames: list[int]) -> list[int]:
    return frames[:: math.ceil(len(frames) / SAMPLES)]


def _shot(frames: range, contrasts: list[float]) -> Shot:
    clear = clear_frames(contrasts[frames.start : frames.stop])
    return Shot(frames, [frames[index] for index in spread_over(clear)])


def _chunks(pictures: Iterable[Tensor]) -> Iterator[Tensor]:
    greys = (luma(view(picture, Size.of(picture.shape).within(CUT_SIDE))) for picture in pictures)
    return map(torch.cat, batched(greys, CHUNK, strict=False))


def _inside_bars(greys: Tensor) -> Tensor:
    """1 away from the rows and columns that are plain from end to end. Bars match across any cut."""
    rows, columns = (greys.amax(axis, keepdim=True) - greys.amin(axis, keepdim=True) for axis in (3, 2))
    return erode((rows.minimum(columns) > BLANK_SPAN / 3).float(), 3)


def _contrast(greys: Tensor, inside: Tensor) -> Tensor:
    weights = inside / (mean(inside) + TINY)
    return mean(weights * (greys - mean(weights * greys)).square()).sqrt()


def _correlation(earlier: Tensor, current: Tensor) -> Tensor:
    """For each pair, from about 0 for unrelated frames to 1. Every textured place has the same weight."""
    sides = [(greys, _inside_bars(greys)) for greys in (earlier, current)]
    earlier, current = (
        blur((greys - mean(greys * inside) / (mean(inside) + TINY)) / _contrast(greys, inside), 0.7)
        for greys, inside in sides
    )
    before, after = (torch.cat(gradient(each), 1) for each in (warp(earlier, find_flow(earlier, current)), current))
    inside = sides[0][1].maximum(sides[1][1])
    shared, energy = (
        box_blur(inside * each.sum(1, keepdim=True), WINDOW)
        for each in (2 * before * after, before.square() + after.square())
    )
    return (mean(shared / (energy + FAINT_EDGES)) / (mean(energy / (energy + FAINT_EDGES)) + TINY)).flatten()
