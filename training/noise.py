"""Random numbers and fields on a scene's grid."""

import cv2
import numpy as np
from numpy.random import Generator

SIDE = 256


def soften(values: np.ndarray, sigma: float) -> np.ndarray:
    if sigma > 4:
        return cv2.resize(soften(cv2.resize(values, None, fx=0.5, fy=0.5), sigma / 2), values.shape[1::-1])
    return cv2.GaussianBlur(values, (0, 0), sigma)


def waves(random: Generator, cells: int) -> np.ndarray:
    """Smooth noise of unit spread, with about `cells` bumps across."""
    noise = random.standard_normal((cells + 1, cells + 1)).astype(np.float32)
    return cv2.resize(noise, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def spanning(random: Generator, least: float, most: float) -> float:
    """Log-uniform."""
    return float(np.exp(random.uniform(np.log(least), np.log(most))))


def in_places(random: Generator, cells: int, bias: float = 0.5) -> np.ndarray:
    """1 in some parts of the scene and 0 in others."""
    return (bias + 1.5 * waves(random, cells)).clip(0, 1)


def distance_within(region: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform(region.astype(np.uint8), cv2.DIST_L2, 5)
