"""What a depth network would make of a procedural scene, with the faults that real crops show."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator

from .scenes import SIDE, Layer, compose, soften, spanning, waves


def imitate(
    random: Generator, colour: np.ndarray, layers: Sequence[Layer], coarseness: float, crop: bool
) -> np.ndarray:
    """`coarseness` is scene pixels for each network pixel. A `crop` lacks context, so it drifts and melts edges."""
    rows, columns = np.indices((SIDE, SIDE), np.float32)
    astray = spanning(random, 0.3, 1) * coarseness
    rows, columns = (axis + astray * waves(random, round(14 / coarseness)) for axis in (rows, columns))
    acuity = spanning(random, 1, 2.4) * coarseness
    seen = [layers[0]]
    for layer in layers[1:]:
        mask = cv2.remap(layer.mask, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        # Thin parts fade and small holes fill, more in some places than in others.
        blurred = soften(mask, acuity)
        blurred += (0.5 + 0.6 * waves(random, 5)).clip(0, 1) ** 2 * (soften(mask, 2.5 * acuity) - blurred)
        mask = (0.5 + (blurred - random.uniform(0.4, 0.5)) * spanning(random, 1.3, 3.5)).clip(0, 1)
        step_error = float(random.normal(0, 0.15 if crop else 0.08)) * float(np.mean(layer.depth - layers[0].depth))
        seen.append(Layer(mask, layer.depth + 0.5 * step_error))
    depth = soften(compose(seen), spanning(random, 0.6, 1.1) * coarseness)
    contrast = float(depth.std())
    grey = colour.mean(2)
    relief = soften(grey, 1.5 * coarseness) - soften(grey, 8)
    depth += contrast * (float(random.normal(0, 0.12)) * relief + spanning(random, 0.002, 0.02) * waves(random, 12))
    if crop:
        if random.random() < 0.25:
            depth += (waves(random, 2) * 1.5).clip(0, 1) * (soften(depth, spanning(random, 5, 25)) - depth)
        depth = (depth - depth.mean()) * np.exp(0.15 * waves(random, 2))
        depth += contrast * (
            spanning(random, 0.05, 0.4) * waves(random, 1) + spanning(random, 0.01, 0.1) * waves(random, 4)
        )
    return depth.astype(np.float32)
