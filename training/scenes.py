"""Procedural scenes with exact depth: layers of blobs, branches, grilles and leaves, textured from photos."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

SIDE = 256
# Shapes are drawn this many times larger, for antialiased rims.
OVERSAMPLING = 2


class Layer(NamedTuple):
    """(SIDE, SIDE) coverage, and inverse depth that is defined everywhere."""

    mask: np.ndarray
    depth: np.ndarray


def soften(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (0, 0), sigma)


def waves(random: Generator, cells: int) -> np.ndarray:
    """Smooth noise of unit spread, with about `cells` bumps across."""
    noise = random.standard_normal((cells + 1, cells + 1)).astype(np.float32)
    return cv2.resize(noise, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def spanning(random: Generator, least: float, most: float) -> float:
    """Log-uniform."""
    return float(np.exp(random.uniform(np.log(least), np.log(most))))


def make_scene(random: Generator, photos: Sequence[np.ndarray]) -> tuple[np.ndarray, list[Layer]]:
    """RGB in 0..1, and its layers from far to near."""
    layers = [Layer(np.ones((SIDE, SIDE), np.float32), _plane(random, 0.25))]
    palette = random.uniform(0.1, 0.8, 3)
    colour = _texture(random, photos, palette)
    if random.random() < 0.3:
        colour = soften(colour, spanning(random, 1, 5))
    nearest = layers[0].depth
    for _ in range(random.integers(1, 10)):
        mask = _shape(random)
        bulge = soften(mask, spanning(random, 2, 8))
        behind = float(np.quantile(nearest[mask > 0.5], 0.9)) if mask.max() > 0.5 else 0
        depth = behind + spanning(random, 0.02, 0.6) + _plane(random, 0.08) + spanning(random, 0.003, 0.05) * bulge
        mask = mask * (depth > nearest)
        shadow = np.roll(soften(mask, spanning(random, 1, 6)), random.integers(-9, 10, 2), (0, 1))
        colour = colour * (1 - 0.6 * random.random() ** 2 * shadow[..., None])
        shaded = _texture(random, photos, palette) * (1 + random.uniform(-0.3, 0.6) * (bulge[..., None] - 0.8))
        alpha = soften(mask, spanning(random, 1, 3)) if random.random() < 0.1 else mask
        colour = colour + alpha[..., None] * (shaded - colour)
        layers.append(Layer(mask, depth))
        nearest = np.where(mask > 0.5, depth, nearest)
    noise = spanning(random, 0.001, 0.02) * random.standard_normal(colour.shape, np.float32)
    return (soften(colour, spanning(random, 0.3, 1.1)) * spanning(random, 0.4, 1.3) + noise).clip(0, 1), layers


def compose(layers: Sequence[Layer]) -> np.ndarray:
    depth = layers[0].depth
    for layer in layers[1:]:
        depth = depth + layer.mask * (layer.depth - depth)
    return depth


def _plane(random: Generator, tilt: float) -> np.ndarray:
    axis = np.linspace(-0.5, 0.5, SIDE, dtype=np.float32)
    down, across = (tilt * random.random() * random.standard_normal(2)).tolist()
    return down * axis[:, None] + across * axis + 0.05 * tilt * waves(random, 3)


def _texture(random: Generator, photos: Sequence[np.ndarray], palette: np.ndarray) -> np.ndarray:
    photo = photos[int(random.integers(len(photos)))]
    side = max(1, round(min(photo.shape[:2]) * spanning(random, 0.15, 1)))
    top, left = (random.integers(length - side + 1) for length in photo.shape[:2])
    crop = cv2.resize(photo[top : top + side, left : left + side], (SIDE, SIDE)).astype(np.float32) / 255
    # Objects in one room share much of their colour, so colour alone must not be enough.
    tint = palette * spanning(random, 0.4, 1.6) + spanning(random, 0.02, 0.25) * random.standard_normal(3)
    texture = (np.rot90(crop, int(random.integers(4))) - crop.mean((0, 1))) * spanning(random, 0.1, 1.4) + tint
    # Printed marks look like objects but have no depth.
    for _ in range(random.integers(3)):
        texture += _shape(random)[..., None] * (random.normal(0, 0.2) + random.normal(0, 0.06, 3))
    return texture.clip(0.02, 1).astype(np.float32)


def _shape(random: Generator) -> np.ndarray:
    side = SIDE * OVERSAMPLING
    canvas = np.zeros((side, side), np.uint8)
    centre, kind = random.uniform(0, side, 2), random.random()

    def blob(middle: np.ndarray, radius: float, value: int) -> None:
        angles = np.sort(random.uniform(0, 2 * np.pi, random.choice([4, 5, 8, 40])))
        lengths = radius * (1 + 0.3 * np.sin(random.integers(1, 5) * angles + random.uniform(0, 6)))
        points = middle + np.stack([np.cos(angles), np.sin(angles)], 1) * lengths[:, None] * random.uniform(0.5, 1.3, 2)
        cv2.fillPoly(canvas, [points.astype(np.int32)], value)

    def stroke(start: np.ndarray, angle: float, length: float, bend: float, width: float) -> None:
        angles = angle + bend * np.arange(16)
        points = start + np.cumsum(np.stack([np.cos(angles), np.sin(angles)], 1), 0) * length / 16
        cv2.polylines(canvas, [points.astype(np.int32)], False, 255, max(2, round(width)))

    if kind < 0.4:
        radius = spanning(random, 0.08, 0.6) * side
        blob(centre, radius, 255)
        for _ in range(random.choice([0, 0, 2, 6])):
            blob(centre + random.normal(0, radius / 2, 2), spanning(random, 5, 50), 0)
    elif kind < 0.65:
        for _ in range(random.integers(1, 7)):
            start, length = centre + random.normal(0, 50, 2), spanning(random, 0.2, 1) * side
            stroke(start, random.uniform(0, 7), length, random.normal(0, 0.04), spanning(random, 3, 40))
    elif kind < 0.8:
        angle, width = random.choice([0, np.pi / 2, random.uniform(0, 7)]), spanning(random, 3, 24)
        for turn in (0, np.pi / 2)[: random.integers(1, 3)]:
            pitch = width * random.uniform(2, 7) * np.array([-np.sin(angle + turn), np.cos(angle + turn)])
            for index in range(random.integers(1, 6)):
                stroke(centre + (1 - 4 * turn / np.pi) * index * pitch, angle + turn, 0.6 * side, 0, width)
    else:
        radius = spanning(random, 8, 40)
        for _ in range(random.integers(4, 30)):
            blob(centre + random.normal(0, 3 * radius, 2), radius, 255)
    return cv2.resize(canvas, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
