"""What boosting adds to people and animals that is not there, and how well it follows their outlines."""

import argparse
from pathlib import Path

import numpy as np
from common import cached_backend
from scipy import ndimage
from silhouettes import against_matte

from depth_boost import boost
from depth_boost.evaluation.metrics import resample
from depth_boost.evaluation.report import table
from depth_boost.files.photos.images import read_image

# Lengths are in pixels at this short side. The subject is solid from this far within its outline.
SIDE, MARGIN = 512, 15
# A hole has gone this share of the way to the background.
HOLE = 0.25
# A crease runs straight down or across for this length, and is this wide. The photo explains one from this contrast.
CREASE_LENGTH, CREASE_SIGMAS, CONTRAST = 50, (2, 12), 0.004


def added_faults(image, alpha, single, boosted):
    """holes: the solid pixels in ten thousand that were pushed towards the background.

    creases: the steepest straight ridge that was added where the photo has none, in thousandths of the subject's step.
    """
    shape = tuple(round(side * SIDE / min(alpha.shape)) for side in alpha.shape)
    grey, alpha, single, boosted = (
        resample(np.float32(each), shape) for each in (image.mean(2) / 255, alpha, single, boosted)
    )
    inside, outside = (ndimage.distance_transform_edt(region) > MARGIN for region in (alpha > 0.95, alpha < 0.05))
    boosted = single.mean() + (boosted - boosted.mean()) * single.std() / boosted.std()
    change = (boosted - single) / max(np.median(single[inside]) - np.median(single[outside]), np.ptp(single) / 2)
    broad = ndimage.gaussian_filter(change * inside, SIDE / 8) / (
        ndimage.gaussian_filter(1.0 * inside, SIDE / 8) + 1e-6
    )
    creases = max(_crease(change, grey, inside), _crease(change.T, grey.T, inside.T))
    return {"holes": 1e4 * np.mean((change - broad)[inside] < -HOLE), "creases": 1e3 * creases}


def _crease(change, grey, inside):
    """Of those that run down the picture. The median along a line passes over whatever only crosses it."""
    narrow, wide = (ndimage.gaussian_filter(change, (1, sigma), order=(0, 1)) for sigma in CREASE_SIGMAS)
    ridges = np.abs(ndimage.median_filter(narrow - wide, (CREASE_LENGTH, 1)))
    contrast = np.abs(ndimage.gaussian_filter(grey, 1, order=(0, 1)))
    edges = ndimage.median_filter(ndimage.maximum_filter(contrast, (1, 5)), (CREASE_LENGTH, 1))
    judged = ndimage.minimum_filter(inside, (CREASE_LENGTH, 4 * CREASE_SIGMAS[1]))
    return np.max(ridges / (1 + (edges / CONTRAST) ** 2), where=judged, initial=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", type=Path, help="a folder of NAME.jpg with NAME_alpha.png")
    parser.add_argument("--true-mattes", default="animal", metavar="PREFIX", help="whose outlines are judged too")
    parser.add_argument("--model", default="dpt-large")
    parser.add_argument("--presets", nargs="*", default=["fast", "balanced"])
    parser.add_argument("--cache", type=Path, help="a folder for the network's outputs")
    options = parser.parse_args()
    backend = cached_backend(options.model, options.cache)
    for preset in options.presets:
        rows = {}
        for path in sorted(options.subjects.glob("*.jpg")):
            image = read_image(path).pixels
            alpha = read_image(path.with_name(f"{path.stem}_alpha.png")).pixels[..., 0] / 255
            single, boosted = (boost(image, backend, each) for each in ("single", preset))
            outline = against_matte(alpha, boosted) if path.stem.startswith(options.true_mattes) else {}
            rows[path.stem] = added_faults(image, alpha, single, boosted)
            rows[path.stem] |= {key: outline.get(key, np.nan) for key in ("wrong", "moat")}
        summary = {
            name: {key: reduce([row[key] for row in rows.values()]) for key in rows[path.stem]}
            for name, reduce in (("mean", np.nanmean), ("worst", np.nanmax))
        }
        print(f"\n{preset}\n\n{table(rows | summary)}", flush=True)


if __name__ == "__main__":
    main()
