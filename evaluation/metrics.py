"""The paper's four errors, and two that see what those miss: shape after a fit, and the position of edges."""

import cv2
import numpy as np
from scipy import ndimage
from skimage.segmentation import slic

SUPERPIXELS = 5000
COMPACTNESS = 0.2
# D3R looks at touching superpixels whose true depths differ by more than this ratio.
DISCONTINUITY = 1.1
# Two depths within these ratios count as equal.
D3R_TOLERANCE = 1.01
ORD_TOLERANCE = 1.03
PARTNERS = 3
DELTA = 1.25
# An edge is a rise of this share of the true range between a pixel's two neighbours.
EDGE_RISE = 0.04
NEIGHBOURHOOD = np.ones((3, 3), bool)


def normalise(values: np.ndarray) -> np.ndarray:
    return (values - np.nanmin(values)) / max(np.nanmax(values) - np.nanmin(values), 1e-30)


def resample(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    method = cv2.INTER_AREA if shape[1] < values.shape[1] else cv2.INTER_CUBIC
    return cv2.resize(values.astype(np.float64), shape[::-1], interpolation=method)


def score(truth: np.ndarray, prediction: np.ndarray) -> dict[str, float]:
    """Both are inverse depth; the truth is NaN where unknown. Lower is better, except for edge_f1."""
    valid, true_disparity, true_depth = np.isfinite(truth), normalise(truth), normalise(1 / truth)
    disparity = normalise(resample(prediction, truth.shape))
    farthest = np.nanmin(truth) / np.nanmax(truth)
    depth = normalise(1 / (farthest + (1 - farthest) * disparity))

    labels = slic(np.nan_to_num(true_disparity), SUPERPIXELS, COMPACTNESS, channel_axis=None, start_label=0)
    count = labels.max() + 1
    rows, columns = (ndimage.mean(axis, labels, np.arange(count)).astype(int) for axis in np.indices(labels.shape))
    true_points, points = true_depth[rows, columns], depth[rows, columns]
    neighbours = _touching(labels)
    across = neighbours[:, _order(true_points[neighbours], DISCONTINUITY) != 0]
    partners = np.stack(
        [np.arange(count).repeat(PARTNERS), np.random.default_rng(0).integers(count, size=count * PARTNERS)]
    )

    def disagreement(pairs: np.ndarray, tolerance: float) -> float:
        pairs = pairs[:, (true_points[pairs] > 0).all(0)]
        return float(np.abs(_order(true_points[pairs], tolerance) - _order(points[pairs], tolerance)).mean())

    positive = (true_depth > 0) & (depth > 0)
    fitted = _fit(disparity, true_disparity)
    return {
        "ord": disagreement(partners, ORD_TOLERANCE),
        "d3r": disagreement(across, D3R_TOLERANCE),
        "rmse": _rms((disparity - true_disparity)[valid]),
        "delta": float((_order(np.stack([true_depth[positive], depth[positive]]), DELTA) != 0).mean()),
        "fitted_rmse": _rms((fitted - true_disparity)[valid]),
        "edge_f1": edge_f1(truth, prediction),
    }


def edge_f1(truth: np.ndarray, prediction: np.ndarray) -> float:
    """Edges match within one of the truth's pixels. Pixels beside unknown ones are not judged."""
    truth, unknown = normalise(truth), np.isnan(truth)
    nearest = ndimage.distance_transform_edt(unknown, return_distances=False, return_indices=True)
    true, found = _edges(truth[nearest[0], nearest[1]]), _edges(_fit(resample(prediction, truth.shape), truth))
    judged = ~ndimage.binary_dilation(unknown, NEIGHBOURHOOD)
    precision, recall = (
        (one & judged & ndimage.binary_dilation(other, NEIGHBOURHOOD)).sum() / max((one & judged).sum(), 1)
        for one, other in ((found, true), (true, found))
    )
    return float(2 * precision * recall / (precision + recall)) if precision else 0.0


def _rms(errors: np.ndarray) -> float:
    return float(np.sqrt(np.square(errors).mean()))


def _fit(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """By scale and shift. The scale is never negative, so an inverted map scores as a flat one."""
    valid = np.isfinite(truth)
    centred, level = values - values[valid].mean(), truth[valid].mean()
    return level + centred * max(0, np.dot(centred[valid], truth[valid]) / max(np.square(centred[valid]).sum(), 1e-30))


def _order(pairs: np.ndarray, tolerance: float) -> np.ndarray:
    return (pairs[0] > tolerance * pairs[1]).astype(int) - (pairs[1] > tolerance * pairs[0])


def _touching(labels: np.ndarray) -> np.ndarray:
    """(2, n): each pair of neighbouring superpixels, once."""
    first, second = (np.concatenate([labels[part].ravel(), labels.T[part].ravel()]) for part in (np.s_[1:], np.s_[:-1]))
    return np.unique(np.sort(np.stack([first, second])[:, first != second], 0), axis=1)


def _edges(values: np.ndarray) -> np.ndarray:
    rises = [np.abs(ndimage.correlate1d(values, [-1, 0, 1], axis, mode="mirror")) for axis in (0, 1)]
    return np.maximum(*rises) > EDGE_RISE
