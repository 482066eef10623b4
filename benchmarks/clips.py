"""Flicker with DPT-Large: the background's mean change between frames, as a clip and frame by frame."""

import argparse
from pathlib import Path

import numpy as np
from common import EXAMPLE_PHOTO, cached_backend, photo

from depth_boost import boost_maps, to_grey

FRAMES, PAN, HEIGHT, WIDTH = 6, 4, 540, 900

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("photo", type=Path, help="the background")
parser.add_argument("--cache", type=Path)
options = parser.parse_args()
backend, wide = cached_backend("dpt-large", options.cache), photo(HEIGHT, WIDTH + PAN * FRAMES, options.photo)

# A disc cut from another photo moves in from the left of a still scene, under a little sensor noise.
noise = np.random.default_rng(0).normal(0, 1.5, (FRAMES, HEIGHT, WIDTH, 3))
entering, thing = (wide[:, :WIDTH] + noise).clip(0, 255).astype(np.uint8), photo(HEIGHT, WIDTH, EXAMPLE_PHOTO)
rows, columns = np.indices((HEIGHT, WIDTH))
for index, frame in enumerate(entering):
    inside = np.hypot(rows - 380, columns - (50 * index - 100)) < 140
    frame[inside] = np.roll(thing, 50 * index, 1)[inside]
panning = np.stack([wide[:, PAN * index :][:, :WIDTH] for index in range(FRAMES)])

for name, frames, change in (
    ("An object enters", entering, lambda maps: np.diff(maps[..., 320:], axis=0)),
    ("A slow pan", panning, lambda maps: maps[1:, :, :-PAN] - maps[:-1, :, PAN:]),
):
    runs = (
        np.stack([to_grey(depth) for depth in boost_maps(frames, backend, "fast", clip=clip)]) for clip in (False, True)
    )
    alone, steady = (np.abs(change(maps)).mean() for maps in runs)
    print(f"{name}: {alone:.4f} frame by frame, {steady:.4f} as a clip: {steady / alone:.2f} of it")
