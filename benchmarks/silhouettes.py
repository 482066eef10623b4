"""How well a depth map follows a subject's true matte, in a band around its outline."""

import argparse
from pathlib import Path

import numpy as np
from common import cached_backend
from scipy import ndimage

from depth_boost import boost
from depth_boost.evaluation.report import mean_row, table
from depth_boost.files.photos.images import read_image

# As shares of the short side: the band reaches this far past the matte's soft part, and each side's depth is read
# from twice as far out, averaged over the two sigmas.
BAND = 0.01
SIGMAS = (0.04, 0.2)
# Where the two sides are closer than this share of the range, the subject stands on the ground and is not judged.
LEAST_STEP = 0.15
# Background this share of the step behind its surroundings is a moat.
MOAT = 0.08


def against_matte(alpha, depth):
    """wrong: the share of the band on the wrong side. soft: its mean distance from the matte.
    moat: the share of its background that sinks below the rest. judged: the share of it that has a step at all.
    """
    side = min(alpha.shape)
    subject, background = (ndimage.distance_transform_edt(region) for region in (alpha > 0.98, alpha < 0.02))
    near, far = (_level(depth, inside > 2 * BAND * side) for inside in (subject, background))
    band = np.maximum(subject, background) <= BAND * side
    judged = band & (near - far > LEAST_STEP * np.ptp(np.percentile(depth, [1, 99])))
    nearness, truth = (depth - far)[judged] / (near - far)[judged], alpha[judged]
    ramp = ((nearness - 0.15) / 0.7).clip(0, 1)
    return {
        "wrong": np.mean((nearness > 0.5) != (truth > 0.5)),
        "soft": np.abs(ramp**2 * (3 - 2 * ramp) - truth).mean(),
        "moat": np.mean(nearness[truth < 0.02] < -MOAT),
        "judged": judged.sum() / band.sum(),
    }


def _level(depth, region):
    """The region's depth, carried on over the whole picture."""

    def spread(values):
        close, wide = (ndimage.gaussian_filter(values, sigma * min(depth.shape), mode="mirror") for sigma in SIGMAS)
        return close + 0.01 * wide

    return (spread(depth * region) + 1e-6 * depth[region].mean()) / (spread(1.0 * region) + 1e-6)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mattes", type=Path, help="a folder of NAME.png with NAME_alpha.png")
    parser.add_argument("--model", default="dpt-large")
    parser.add_argument("--presets", nargs="*", default=["single", "fast", "balanced"])
    parser.add_argument("--only", nargs="*", metavar="NAME")
    parser.add_argument("--cache", type=Path, help="a folder for the network's outputs")
    options = parser.parse_args()
    backend = cached_backend(options.model, options.cache)
    names = options.only or sorted(path.stem.removesuffix("_alpha") for path in options.mattes.glob("*_alpha.png"))
    for preset in options.presets:
        rows = {}
        for name in names:
            image, alpha = (read_image(options.mattes / f"{name}{ending}.png").pixels for ending in ("", "_alpha"))
            rows[name] = against_matte(alpha[..., 0] / 255, boost(image, backend, preset))
        print(f"\n{preset}\n\n{table(rows | {'mean': mean_row(rows.values())})}", flush=True)


if __name__ == "__main__":
    main()
