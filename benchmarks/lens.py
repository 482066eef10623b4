"""Depth of field against path-traced references: .npz files with linear `sharp` and `truth`, `inverse_depth`,
`focus_inverse_depth` and `radius_per_inverse_depth`."""

import sys
from pathlib import Path

import cv2
import numpy as np

from depth_boost import defocus

BORDER = 20


def srgb(light):
    light = light.astype(np.float32).clip(0, 1)[BORDER:-BORDER, BORDER:-BORDER]
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def decibels(case, sigma):
    depth = case["inverse_depth"].astype(np.float32)
    depth = cv2.GaussianBlur(depth, (0, 0), sigma) if sigma else depth
    focus, scale = float(case["focus_inverse_depth"]), float(case["radius_per_inverse_depth"])
    result = defocus(case["sharp"], depth, focus=focus, scale=scale, input_is_linear=True)
    return -10 * np.log10(np.square(srgb(result) - srgb(case["truth"])).mean())


def mean_decibels(folder, sigma):
    return np.mean([decibels(np.load(path), sigma) for path in sorted(folder.glob("*.npz"))])


if __name__ == "__main__":
    for sigma in (0, 2):
        print(f"Depth blurred by {sigma} px: {mean_decibels(Path(sys.argv[1]), sigma):.2f} dB")
