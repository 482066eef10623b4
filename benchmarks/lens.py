"""Depth of field: against path-traced references, around hair, and the marks that it draws on people and animals."""

import argparse
from pathlib import Path

import cv2
import numpy as np
from common import cached_backend
from scipy import ndimage

from depth_boost import boost, defocus, depth_of_field
from depth_boost.evaluation.report import table
from depth_boost.files.photos.images import read_image

BORDER = 20
# The radius of the disc that blurred the backgrounds of the true pictures of hair, and how far around hair is judged.
HAIR_RADIUS, HAIR_BAND = 16, 4
# A mark stands out from its neighbours by this much more than anything beside it does in the photo.
MARK_CONTRAST = 0.05


def decibels(error):
    return -10 * np.log10(np.square(error).mean())


def srgb(light):
    light = light.astype(np.float32).clip(0, 1)[BORDER:-BORDER, BORDER:-BORDER]
    return np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def against_reference(case, sigma):
    depth = case["inverse_depth"].astype(np.float32)
    depth = cv2.GaussianBlur(depth, (0, 0), sigma) if sigma else depth
    focus, scale = float(case["focus_inverse_depth"]), float(case["radius_per_inverse_depth"])
    result = defocus(case["sharp"], depth, focus=focus, scale=scale, input_is_linear=True)
    return decibels(srgb(result) - srgb(case["truth"]))


def mean_decibels(folder, sigma):
    return np.mean([against_reference(np.load(path), sigma) for path in sorted(folder.glob("*.npz"))])


def marks(photo, result):
    """Pixels in a million. A lens only takes detail away, so a line or a speck that has gained some is its own."""

    def ridges(image):
        grey = image @ np.float32([0.299, 0.587, 0.114])
        return np.maximum(ndimage.white_tophat(grey, 3), ndimage.black_tophat(grey, 3))

    return 1e6 * np.mean(ridges(result) - ndimage.maximum_filter(ridges(photo), 3) > MARK_CONTRAST)


def read(path):
    return np.float32(read_image(path).pixels) / 255


def hair_scores(path, backend):
    photo, truth, alpha = (read(path.with_name(path.name.replace("_alpha", each))) for each in ("", "_truth", "_alpha"))
    alpha, estimate = alpha[..., 0], boost(photo, backend)
    far, near = (np.median(estimate[side]) for side in (alpha < 0.02, alpha > 0.98))
    # The true picture has two planes, so the estimate is flattened to two.
    side = np.interp(estimate, (far + 0.3 * (near - far), far + 0.7 * (near - far)), (0, 1))
    cases = {"estimated": (side**2 * (3 - 2 * side), None), "hard": (alpha > 0.5, None), "matte": (alpha > 0.5, alpha)}
    band = ndimage.maximum_filter(np.abs(alpha - 0.5) < 0.48, 2 * HAIR_BAND + 1)
    return {
        name: decibels((defocus(photo, np.float32(depth), 1, HAIR_RADIUS, matte=matte).clip(0, 1) - truth)[band])
        for name, (depth, matte) in cases.items()
    }


def mark_scores(path, backend):
    photo, alpha = read(path.with_name(path.name.replace("_alpha.png", ".jpg"))), read(path)[..., 0]
    solid = ndimage.distance_transform_edt(alpha > 0.95) > 0.03 * min(alpha.shape)
    result = depth_of_field(photo, boost(photo, backend, "fast"), solid, 2, sharp_zone=0.2, grain=0).image
    return {"marks": marks(photo, result)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--references",
        type=Path,
        help=".npz files with linear sharp and truth, inverse_depth, focus_inverse_depth and radius_per_inverse_depth",
    )
    parser.add_argument("--hair", type=Path, help="NAME.png, NAME_alpha.png, and NAME_truth.png through a true lens")
    parser.add_argument("--subjects", type=Path, help="NAME.jpg with NAME_alpha.png")
    parser.add_argument("--cache", type=Path, help="a folder for the network's outputs")
    options = parser.parse_args()
    for sigma in (0, 2) if options.references else ():
        print(f"Depth blurred by {sigma} px: {mean_decibels(options.references, sigma):.2f} dB")
    for folder, scores in ((options.hair, hair_scores), (options.subjects, mark_scores)):
        if folder:
            backend, paths = cached_backend("dpt-large", options.cache), sorted(folder.glob("*_alpha.png"))
            rows = {path.stem.removesuffix("_alpha"): scores(path, backend) for path in paths}
            rows["mean"] = {key: np.mean([row[key] for row in rows.values()]) for key in next(iter(rows.values()))}
            print(f"\n{table(rows)}", flush=True)


if __name__ == "__main__":
    main()
