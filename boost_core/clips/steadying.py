"""Steadying a shot's depth from frame to frame."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import torch
from torch import Tensor

from ..depth_map import quantiles_of
from ..merging import Boosted
from ..ops import Size, blur, fit, resize, smoothstep, span_of, spread, view
from .flow import follow, warp

# Frames are steadied at this long side.
STEADY_SIDE = 512
# Each frame keeps this much of what the frames before it said about the same surface.
MEMORY = 0.9
# Depths this share of the range apart are two surfaces, or a correction; they are never blended.
DISAGREEMENT = (0.15, 0.3)
# Frames are aligned by reweighted least squares, in which errors beyond this share of the range count for little.
REWEIGHTINGS = 4
OUTLIER_ERROR = 0.03


def steady(frames: Iterable[tuple[Tensor, Boosted]]) -> list[Boosted]:
    """One shot's (picture, map) pairs, aligned to each other and sharing a range. Only a small past is kept."""
    maps = list(_aligned(frames))
    quantiles = torch.stack([depth.quantiles for depth in maps])
    pooled = quantiles.flatten().sort().values
    shared = pooled[len(maps) // 2 :: len(maps)].clone()
    shared[0], shared[-1] = pooled[0], pooled[-1]
    return [replace(depth, quantiles=shared, shares_range=True) for depth in maps]


def _aligned(frames: Iterable[tuple[Tensor, Boosted]]) -> Iterator[Boosted]:
    past: tuple[Tensor, Tensor] | None = None
    for picture, depth in frames:
        size = depth.size.within(STEADY_SIDE)
        colour, small = view(picture, size), resize(depth.values[None, None], size)
        if past:
            flow, matches = follow(past[0], colour)
            scale, shift, correction = _alignment(small, warp(past[1], flow), matches)
            # A smooth correction is added, never the earlier frame itself, so no earlier edge can show through.
            values, origin, small = (
                each * scale + shift + resize(correction, Size.of(each.shape))
                for each in (depth.values[None, None], depth.origin, small)
            )
            depth = replace(depth, values=values[0, 0], quantiles=quantiles_of(values[0, 0]), origin=origin)
        past = colour, small
        yield depth


def _alignment(current: Tensor, earlier: Tensor, matches: Tensor) -> tuple[float, float, Tensor]:
    span, weights = span_of(earlier), matches + 1e-6
    for _ in range(REWEIGHTINGS):
        error = (earlier - fit(current, earlier, weights)) / span
        weights = (matches + 1e-6) / (1 + (error / OUTLIER_ERROR).square())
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
