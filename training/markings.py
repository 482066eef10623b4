"""What a subject has on it that may look like a gap in it: eyes, partings, spots, stripes and the grooves of a coat."""

import cv2
import numpy as np
from numpy.random import Generator

from .noise import SIDE, distance_within, in_places, soften, spanning, waves
from .shapes import OVERSAMPLING, reduced


def marking(random: Generator, mask: np.ndarray) -> np.ndarray:
    """The coverage of one kind of marking, on a subject with this outline."""
    kinds = (_eyes, _eyes, _partings, _spots, _stripes, _grooves, _grooves)
    return kinds[random.integers(len(kinds))](random, distance_within(mask > 0.5)).clip(0, 1)


def patch(random: Generator, mask: np.ndarray) -> np.ndarray:
    """A large part that reaches the outline: the hair around a face, or a patch of a piebald coat."""
    ragged = waves(random, int(random.integers(2, 7))) + 0.2 * waves(random, 40) * random.random()
    if random.random() < 0.5:
        return ((ragged - random.uniform(-0.2, 0.8)) * spanning(random, 1.5, 20)).clip(0, 1)
    width = spanning(random, 4, 30) * (1 + 0.7 * ragged)
    return ((width - distance_within(mask > 0.5)) / spanning(random, 1, 6)).clip(0, 1) * in_places(random, 3, 1.5)


def _place(random: Generator, inside: np.ndarray, distance: float) -> np.ndarray:
    """A point (x, y) on the oversampled canvas, about this far within the outline."""
    misses = np.abs(inside - distance) + 2 * random.random(inside.shape, np.float32)
    return np.array(np.unravel_index(misses.argmin(), inside.shape))[::-1] * OVERSAMPLING


def _canvas() -> np.ndarray:
    return np.zeros((SIDE * OVERSAMPLING,) * 2, np.uint8)


def _eyes(random: Generator, inside: np.ndarray) -> np.ndarray:
    """Also brows, nostrils, mouths and the hollows of ears."""
    canvas = _canvas()
    for _ in range(random.integers(3, 12)):
        radius = spanning(random, 1.5, 14)
        centre = _place(random, inside, radius + spanning(random, 1, 25)).tolist()
        axes = (OVERSAMPLING * radius * np.array([random.uniform(1, 2), random.uniform(0.3, 1)])).astype(int).tolist()
        cv2.ellipse(canvas, centre, axes, random.uniform(0, 180), 0, 360, 255, -1)
        if random.random() < 0.4:
            cv2.circle(canvas, centre, round(radius * random.uniform(0.2, 0.9)), int(random.integers(128)), -1)
    return soften(reduced(canvas), spanning(random, 0.3, 2))


def _partings(random: Generator, inside: np.ndarray) -> np.ndarray:
    canvas = _canvas()
    for _ in range(random.integers(2, 12)):
        angles = random.uniform(0, 7) + random.normal(0, 0.1) * np.arange(12)
        steps = np.stack([np.cos(angles), np.sin(angles)], 1) * spanning(random, 3, 20)
        points = _place(random, inside, spanning(random, 2, 20)) + np.cumsum(steps, 0)
        cv2.polylines(canvas, [points.astype(np.int32)], False, 255, round(spanning(random, 2, 14)))
    return soften(reduced(canvas), spanning(random, 0.4, 2.5))


def _spots(random: Generator, _: np.ndarray) -> np.ndarray:
    field = waves(random, int(spanning(random, 12, 70))) - random.uniform(0.3, 1.3)
    return (field * spanning(random, 1.5, 10)).clip(0, 1) * in_places(random, 3, 1)


def _stripes(random: Generator, _: np.ndarray) -> np.ndarray:
    rows, columns = np.indices((SIDE, SIDE), np.float32)
    angle, period = random.uniform(0, 7), spanning(random, 5, 36)
    along = float(np.cos(angle)) * rows + float(np.sin(angle)) * columns + spanning(random, 3, 25) * waves(random, 4)
    field = np.sin(2 * np.pi * along / period + waves(random, 20) * random.random()) - random.uniform(-0.2, 0.7)
    return (field * spanning(random, 1, 6)).clip(0, 1) * in_places(random, 3, 1.5)


def _grooves(random: Generator, _: np.ndarray) -> np.ndarray:
    """The shadows between locks: noise that is stretched along a wavy direction."""
    rows, columns = np.indices((SIDE, SIDE), np.float32) + spanning(random, 1, 8) * waves(random, 9)
    angle, width = random.uniform(0, 7), spanning(random, 1, 7)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    along, across = (cos * rows + sin * columns) / spanning(random, 2, 12), cos * columns - sin * rows
    noise = random.standard_normal((SIDE, SIDE), np.float32)
    field = cv2.remap(noise, along / width, across / width, cv2.INTER_CUBIC, borderMode=cv2.BORDER_WRAP)
    return ((field + random.uniform(-0.4, 0.8)) * spanning(random, 0.5, 2.5)).clip(0, 1) * in_places(random, 3, 1.5)
