"""What a depth network would make of a procedural scene, with the faults that real crops show."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from .noise import SIDE, distance_within, in_places, soften, spanning, waves
from .scenes import Layer, compose

# Most hard outlines come out right, and the outline network must learn to leave those alone.
VAGUE_HARD_SHARE, VAGUE_SUBJECT_SHARE = 0.05, 0.8
# Of the vague subjects in a distant scene, this share has a halo.
HALO_SHARE = 0.42
# From this sigma, an outline has no place of its own to be moved to.
OUT_OF_FOCUS = 2.8


def imitate(
    random: Generator, colour: np.ndarray, layers: Sequence[Layer], coarseness: float, crop: bool
) -> np.ndarray:
    """`coarseness` is scene pixels for each network pixel. A `crop` lacks context, so it drifts and melts edges."""
    astray = spanning(random, 0.2, 0.7) * coarseness
    acuity = spanning(random, 0.8, 2.2) * coarseness
    seen = [layers[0]]
    for layer in layers[1:]:
        mask = _warped(random, layer.mask, astray, round(14 / coarseness))
        # Thin parts fade and small holes fill, more in some places than in others.
        blurred = soften(mask, acuity)
        blurred += (0.5 + 0.6 * waves(random, 5)).clip(0, 1) ** 2 * (soften(mask, 2.5 * acuity) - blurred)
        mask = (0.5 + (blurred - random.uniform(0.4, 0.5)) * spanning(random, 1.3, 3.5)).clip(0, 1)
        if not crop and random.random() < 0.4:
            # A wider view overlooks whole parts of an object, or takes it for a smudge.
            mask = mask + (0.5 + waves(random, 4)).clip(0, 1) * (soften(mask, spanning(random, 4, 16)) - mask)
        step_error = float(random.normal(0, 0.04 if crop else 0.1)) * float(np.mean(layer.depth - layers[0].depth))
        seen.append(Layer(mask, layer.depth + step_error))
    depth = soften(compose(seen), spanning(random, 0.6, 1.1) * coarseness)
    contrast = float(depth.std())
    grey = colour.mean(2)
    relief = soften(grey, 1.5 * coarseness) - soften(grey, 8)
    depth += contrast * (float(random.normal(0, 0.06)) * relief + spanning(random, 0.002, 0.02) * waves(random, 12))
    if not crop:
        depth += contrast * spanning(random, 0.02, 0.15) * waves(random, 6)
    else:
        if random.random() < 0.12:
            depth += (waves(random, 2) * 1.5).clip(0, 1) * (soften(depth, spanning(random, 5, 25)) - depth)
        depth = (depth - depth.mean()) * np.exp(0.15 * waves(random, 2))
        depth += contrast * (
            spanning(random, 0.05, 0.4) * waves(random, 1) + spanning(random, 0.005, 0.05) * waves(random, 4)
        )
    return depth.astype(np.float32)


def is_left_alone(layer: Layer) -> bool:
    """An outline that is out of focus. Taught this close up, the network also stops opening the gaps in fur."""
    return layer.distant and layer.defocus > OUT_OF_FOCUS


def merged_outline(random: Generator, layer: Layer) -> np.ndarray:
    """The coverage that a merged map gives a layer: nearly right, or fat, webbed, veiled and ringed by a moat."""
    mask = _warped(random, layer.mask, spanning(random, 0.1, 1), 14)
    if is_left_alone(layer):
        # Networks draw a clean edge somewhere in the blur.
        return soften(
            ((mask - random.uniform(0.15, 0.6)) * spanning(random, 2, 20) + 0.5).clip(0, 1) * (mask > 0.05), 1
        )
    close = (
        0.5 + (soften(mask, spanning(random, 0.4, 1.5)) - random.uniform(0.3, 0.5)) * spanning(random, 1.7, 5)
    ).clip(0, 1)
    if random.random() < 0.3:
        close += in_places(random, 4, 0) * (soften(close, spanning(random, 1, 3)) - close)
    if random.random() > (VAGUE_SUBJECT_SHARE if layer.subject else VAGUE_HARD_SHARE):
        return close
    extent = spanning(random, 3, 28) if layer.subject else spanning(random, 1.5, 9)
    blurred = soften(_warped(random, layer.mask, extent * spanning(random, 0.05, 0.3), 8), spanning(random, 1, extent))
    cut = 1 / (1 + np.exp(random.uniform(0, 1.8) + 0.7 * waves(random, 5)))
    blob = _closed(blurred > cut, extent * random.random())
    if layer.subject and layer.distant and random.random() < HALO_SHARE:
        blob = np.maximum(blob, _halo(random, layer.mask))
    if random.random() < 0.5:
        # What the network is unsure of lies somewhere between the two depths.
        veil = (random.uniform(0.3, 1) + 0.3 * waves(random, int(random.integers(4, 20)))).clip(0, 1)
        blob = blob * np.maximum(veil, (4 * soften(close, spanning(random, 1, 6)) - 1).clip(0, 1))
    blob = soften(blob, spanning(random, 0.5, 2))
    if random.random() < 0.35:
        blob += in_places(random, 3) * (soften(blob, spanning(random, 2, 9)) - blob)
    seen = close + in_places(random, 3, random.uniform(0.3, 2.5)) * (blob - close)
    if random.random() < 0.4:
        wisps = (3 * soften(mask, spanning(random, 0.7, 2.5))).clip(0, 1) * in_places(random, 5)
        seen = np.maximum(seen, wisps * random.uniform(0.2, 0.8))
    if random.random() < 0.3:
        ring = np.minimum(seen - soften(seen, spanning(random, 2, 8)), 0)
        seen = seen + ring * in_places(random, 6) * random.uniform(0.1, 0.9)
    return seen


def _halo(random: Generator, mask: np.ndarray) -> np.ndarray:
    """The subject with a smooth band of its background, such as a network draws round stray hairs too fine to see."""
    outside = distance_within(soften(mask, 1.5) < 0.4)
    width = random.uniform(3, 18) * (1 + 0.6 * waves(random, int(random.integers(3, 10))))
    return (soften((outside <= width.clip(0, 30)).astype(np.float32), spanning(random, 1, 6)) > 0.5).astype(np.float32)


def _closed(region: np.ndarray, radius: float) -> np.ndarray:
    """With every gap and bay filled that a disc of this radius does not fit in."""
    grown = distance_within(~region) <= radius
    return (distance_within(grown) > radius).astype(np.float32)


def _warped(random: Generator, mask: np.ndarray, pixels: float, cells: int) -> np.ndarray:
    rows, columns = (axis + pixels * waves(random, cells) for axis in np.indices((SIDE, SIDE), np.float32))
    return cv2.remap(mask, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
