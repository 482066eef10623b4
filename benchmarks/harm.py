"""What boosting broke or sharpened on a photo that has no ground truth."""

import numpy as np
from scipy import ndimage

from depth_boost.evaluation.metrics import normalise, resample

# Lengths and slopes below are for a map whose short side has this many pixels, and whose range is 1.
SIDE = 768
STRONG_SLOPE = 0.02
FLAT_SLOPE = 0.001
# A step's height is read this far from its middle, and again further out; a rim makes the first the larger.
NEAR, FAR = 5, 14


def harm(single: np.ndarray, boosted: np.ndarray) -> dict[str, float]:
    """agreement: the correlation with the single pass. edges_kept: the share of its strong edges that are still at
    least half as steep nearby. flat_noise: the 95th percentile of new relief where it is flat.
    """
    shape = tuple(round(side * SIDE / min(single.shape)) for side in single.shape)
    before, after = normalise(resample(single, shape)), resample(boosted, shape)
    after = before.mean() + (after - after.mean()) * before.std() / after.std()
    old_slope, new_slope = (np.hypot(*_gradient(values, 1)) for values in (before, after))
    relief = after - before - ndimage.gaussian_filter(after - before, 40, mode="mirror")
    kept = 2 * ndimage.maximum_filter(new_slope, 17) > old_slope
    return {
        "agreement": float(np.corrcoef(before.ravel(), after.ravel())[0, 1]),
        "edges_kept": float(kept[_ridges(old_slope)].mean()),
        "flat_noise": float(np.percentile(np.abs(relief[ndimage.maximum_filter(old_slope, 61) < FLAT_SLOPE]), 95)),
        **step_shape(boosted),
    }


def ripple(rough: np.ndarray, exact: np.ndarray) -> float:
    """The 90th percentile of the fine difference between two maps, as a share of the range."""
    difference = (rough - rough.mean()) / rough.std() * exact.std() - exact
    return float(np.percentile(np.abs(difference - ndimage.gaussian_filter(difference, 3)), 90) / np.ptp(exact))


def step_shape(depth: np.ndarray) -> dict[str, float]:
    """Medians over strong steps. overshoot: above 0 if they have rims. edge_px: their width; 2 is perfectly sharp."""
    depth, pixels = normalise(depth.astype(np.float64)), min(depth.shape) / SIDE
    gradient = _gradient(depth, pixels)
    on_step = _ridges(np.hypot(*gradient) * pixels)
    middles, uphill = np.stack(np.nonzero(on_step)), gradient[:, on_step] / np.hypot(*gradient[:, on_step])
    near, far = (
        np.subtract(
            *(
                ndimage.map_coordinates(depth, middles + way * pixels * uphill, order=1, mode="nearest")
                for way in (reach, -reach)
            )
        )
        for reach in (NEAR, FAR)
    )
    steepest = ndimage.maximum_filter(np.hypot(*_gradient(depth, 0)), 3)[on_step]
    return {
        "overshoot": float(np.median(near[far > 0.03] / far[far > 0.03]) - 1),
        "edge_px": float(np.median(near / steepest)),
    }


def _gradient(values: np.ndarray, sigma: float) -> np.ndarray:
    smooth = ndimage.gaussian_filter(values, sigma, mode="mirror")
    return np.stack([ndimage.sobel(smooth, axis, mode="mirror") for axis in (0, 1)]) / 8


def _ridges(slope: np.ndarray) -> np.ndarray:
    return (slope > STRONG_SLOPE) & (slope >= 0.9 * ndimage.maximum_filter(slope, 3))
