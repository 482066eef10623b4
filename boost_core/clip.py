"""Clips: finding cuts, sharing a shot's context, and steadying its depth from frame to frame."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor

from .context import Context, find_context
from .depth_map import DepthMap
from .filters import blur, dilate, fit, resize, smoothstep, span_of, spread
from .flow import find_flow, warp
from .geometry import Size
from .picture import luma, view

# Cuts are looked for at this long side, and frames are steadied at the second.
CUT_SIDE = 128
STEADY_SIDE = 512
# Once motion is undone, colours this far apart show different things.
MISMATCH = (0.03, 0.08)
# It is a cut when less than this share of the picture matches the frame before.
CUT_SHARE = 0.4
# Each frame keeps this much of what the frames before it said about the same surface.
MEMORY = 0.9
# Depths this share of the range apart are two surfaces, or a correction; they are never blended.
DISAGREEMENT = (0.15, 0.3)
# A shot's context is taken from at most this many of its frames.
CONTEXT_FRAMES = 8


def clip_contexts(pictures: Sequence[Tensor], threshold: float) -> list[Context]:
    """One context for each frame; the frames of a shot share one object."""
    small = (view(picture, Size.of(picture.shape).within(CUT_SIDE)) for picture in pictures)
    cuts = [index for index, pair in enumerate(pairwise(small), 1) if _follow(*pair)[1].mean() < CUT_SHARE]
    contexts = []
    for shot, (start, end) in enumerate(pairwise([0, *cuts, len(pictures)])):
        indices = range(start, end, -((start - end) // CONTEXT_FRAMES))
        sample = [find_context(pictures[index], threshold) for index in indices]
        density = torch.stack([context.density for context in sample]).mean(0)
        contexts += [replace(sample[len(sample) // 2], density=density, shot=shot)] * (end - start)
    return contexts


def steady(frames: Iterable[tuple[Tensor, DepthMap]], shot: int) -> list[DepthMap]:
    """One shot's (picture, map) pairs, aligned to each other and sharing a range. Only a small past is kept."""
    maps = [replace(depth, shot=shot) for depth in _aligned(frames)]
    quantiles = torch.stack([depth.quantiles for depth in maps])
    shared = quantiles.flatten().sort().values[len(maps) // 2 :: len(maps)].clone()
    shared[0], shared[-1] = quantiles.aminmax()
    return [replace(depth, quantiles=shared) for depth in maps]


def _aligned(frames: Iterable[tuple[Tensor, DepthMap]]) -> Iterator[DepthMap]:
    past: tuple[Tensor, Tensor] | None = None
    for picture, depth in frames:
        size = depth.size.within(STEADY_SIDE)
        colour, small = view(picture, size), resize(depth.values[None, None], size)
        if past:
            flow, matches = _follow(past[0], colour)
            scale, shift, correction = _alignment(small, warp(past[1], flow), matches)
            # A smooth correction is added, never the earlier frame itself, so no earlier edge can show through.
            values = depth.values * scale + shift + resize(correction, depth.size)[0, 0]
            origin = depth.origin
            if origin is not None:
                origin = origin * scale + shift + resize(correction, Size.of(origin.shape))
            depth, small = replace(DepthMap.of(values, origin), draft=depth.draft), small * scale + shift + correction
        past = colour, small
        yield depth


def _alignment(current: Tensor, earlier: Tensor, matches: Tensor) -> tuple[float, float, Tensor]:
    span, weights = span_of(earlier), matches + 1e-6
    for _ in range(4):
        error = (earlier - fit(current, earlier, weights)) / span
        weights = (matches + 1e-6) / (1 + (error / 0.03).square())
    # Matching spreads, since regression would shrink the range a little more with every frame.
    weights = weights / weights.mean()
    centres = [(values * weights).mean() for values in (current, earlier)]
    spreads = [
        spread((values - centre) * weights.sqrt()) for values, centre in zip((current, earlier), centres, strict=True)
    ]
    scale = (spreads[1] / spreads[0]).item() if min(spreads) > 1e-4 * span else 1.0
    shift = (centres[1] - scale * centres[0]).item()
    difference = earlier - (current * scale + shift)
    same = matches * (1 - smoothstep(difference.abs() / span, *DISAGREEMENT))
    return scale, shift, blur(MEMORY * same * difference, 0.8)


def _follow(earlier: Tensor, current: Tensor) -> tuple[Tensor, Tensor]:
    """The flow from `current` back to `earlier`, and from 0 to 1 where it finds the same thing there."""
    flow = find_flow(luma(earlier), luma(current))
    error = blur((warp(earlier, flow) - current).abs().amax(1, keepdim=True), 1)
    return flow, 1 - dilate(smoothstep(error, *MISMATCH), 1)
