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
    astray = spanning(random, 0.2, 0.7) * coarseness
    rows, columns = (axis + astray * waves(random, round(14 / coarseness)) for axis in (rows, columns))
    acuity = spanning(random, 0.8, 2.2) * coarseness
    seen = [layers[0]]
    for layer in layers[1:]:
        mask = cv2.remap(layer.mask, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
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
