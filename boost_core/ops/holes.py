"""Filling the places where a sensor or a stereo matcher measured nothing, as in Hirschmueller 2008."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from .filters import TINY

# A hole is a sky if it reaches the top of the picture, and is somewhere this share of the short side from its own rim.
SKY_RADIUS = 0.04
# Of the depths around a hole, the one at this quantile from the far end names its surface. It is below a half since a
# sensor's shadows lie behind what casts them.
QUANTILE = 0.3
# In that vote, depths closer than about this share of the short side count alike.
VOTING_RADIUS = 0.03
# Another depth is of the same surface within this share of the range, plus this many ranges for each short side.
ROUGHNESS = 0.02
STEEPEST_SLOPE = 1.5
# This many pixels are filled at a time.
CHUNK = 1 << 16


def without_holes(nearness: np.ndarray) -> np.ndarray:
    """Of (H, W) in which NaN is a hole, and minus infinity a sky. Something must be known.

    A hole takes the depth of the surface that it belongs to, and a sky the farthest.
    """
    known = np.isfinite(nearness)
    far = nearness.min(where=known, initial=np.inf)
    span = nearness.max(where=known, initial=-np.inf) - far + TINY
    values = np.maximum(nearness, far, order="C")
    holes = np.isnan(values)
    if not holes.any():
        return values
    distances, nearest = ndimage.distance_transform_edt(holes, return_indices=True)
    sky = _sky(holes, distances)
    places = np.flatnonzero(holes & ~sky)
    closest = np.ravel_multi_index(nearest.reshape(2, -1)[:, places], holes.shape).astype(np.int32)
    sources = np.stack([closest, *_first_known_around(holes, places)], 1)
    for start in range(0, len(places), CHUNK):
        part = slice(start, start + CHUNK)
        values.flat[places[part]] = _of_one_surface(values, places[part], sources[part], span)
    values[sky] = far
    return values


def _sky(holes: np.ndarray, distances: np.ndarray) -> np.ndarray:
    labels = ndimage.label(holes)[0]
    wide = labels[distances > max(1, SKY_RADIUS * min(holes.shape))]
    return np.isin(labels, np.intersect1d(labels[0], wide))


def _first_known_around(holes: np.ndarray, places: np.ndarray) -> Iterator[np.ndarray]:
    """For each of eight directions, the flat index of the first known pixel from each place, or -1 at the border."""
    width = holes.shape[1]
    numbers = np.arange(holes.size, dtype=np.int32).reshape(holes.shape)
    numbers = np.pad(numbers, 1, constant_values=-1).ravel()
    stops = np.pad(~holes, 1, constant_values=True).ravel()
    starts = places + 2 * (places // width) + width + 3
    for direction in (1, -1):
        marked = np.where(stops[::direction], np.arange(len(stops), dtype=np.int32), 0)
        own = starts if direction > 0 else len(stops) - 1 - starts
        # Folded at one of these strides, the picture's rows, columns or diagonals become columns.
        for stride in (1, width + 1, width + 2, width + 3):
            latest = np.maximum.accumulate(np.pad(marked, (0, -len(marked) % stride)).reshape(-1, stride))
            yield numbers[::direction][latest.ravel()[own]]


def _of_one_surface(values: np.ndarray, places: np.ndarray, sources: np.ndarray, span: float) -> np.ndarray:
    """Weighing by inverse distance, which keeps a slope, among those sources that lie on the place's own surface."""
    found = sources >= 0
    sources = np.where(found, sources, sources[:, :1])
    offsets = np.subtract(np.divmod(sources, values.shape[1]), np.divmod(places[:, None], values.shape[1]))
    distances = np.hypot(*offsets) / min(values.shape)
    depths = values.ravel()[sources]
    order = depths.argsort(1)
    votes = np.take_along_axis(found / (distances + VOTING_RADIUS), order, 1).cumsum(1)
    winner = np.take_along_axis(order, (votes >= QUANTILE * votes[:, -1:]).argmax(1, keepdims=True), 1)
    depth, distance = (np.take_along_axis(each, winner, 1) for each in (depths, distances))
    misses = (depths - depth) / (span * (ROUGHNESS + STEEPEST_SLOPE * (distances + distance)))
    weights = found / distances / (1 + misses**8)
    # The closest is there for sparse points, which lines would miss. At full weight it would bend a slope.
    weights[:, 0] /= 100
    return (weights * depths).sum(1) / weights.sum(1)
