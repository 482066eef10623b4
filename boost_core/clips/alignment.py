"""One scale and shift for each frame of a shot, found for all of them at once.

A network gives every frame units of its own. Fitting each to the one before is smooth, but its errors add up without
end. So frames are also tied to keyframes that show the same view, however long ago, and are all drawn weakly towards
the same range. Least squares settles the three.
"""

from array import array

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import splu
from torch import Tensor

from ..ops import Size, fade, mean, resize, slope
from .fitting import Line, fit_line

# With no keyframe to hold it, a frame's range returns to the shot's over about this many frames.
SETTLING_FRAMES = 20
# Frames of distances are drawn towards the units that they have instead, and sooner.
METRIC_FRAMES = 4
# Views are compared at this long side, at which a hand's shake moves little.
KEY_SIDE = 32
# A place differs from a keyframe's over these contrasts. A frame that shares less than this with all becomes one.
KEY_MISMATCH = (0.08, 0.25)
KEY_SHARE = 0.5
# Beside a tie to the frame before, one to a keyframe counts this much: if their views are only alike, and if they are
# the same to well within this many contrasts. A view that has moved ties other surfaces together, and adds flicker.
ALIKE_WEIGHT = 0.02
SAME_WEIGHT = 3
SAME_VIEW = 0.01
# At this many keyframes, every other one is dropped.
MAX_KEYS = 256


class Alignment:
    """Keeps a few numbers for each frame, and a bounded set of thumbnails."""

    def __init__(self) -> None:
        # Rows of: the earlier frame, the later one, the weight, and the line from the earlier's units to the later's.
        self._ties = array("d")
        self._key_frames: list[int] = []
        self._keys = torch.empty(0)

    def tie(self, earlier: int, later: int, line: Line, weight: Tensor) -> None:
        self._ties.extend([earlier, later, *torch.cat([each.flatten() for each in (weight, *line)]).tolist()])

    def tie_to_keyframe(self, index: int, grey: Tensor, contrast: float, depth: Tensor, span: float) -> None:
        size = Size.of(grey.shape).within(KEY_SIDE)
        frame = torch.cat([resize(grey, size), resize(depth, size)], 1).cpu()
        if self._key_frames:
            grey, depth = frame.split(1, 1)
            key_greys, key_depths = self._keys.split(1, 1)
            differences = (key_greys - grey).abs() / contrast
            matches = fade(differences, *KEY_MISMATCH)
            # Plain areas match wherever the camera points, so edges decide.
            edges = slope(grey)
            shares = mean(matches * edges).flatten() / edges.mean()
            best = int(shares.argmax())
            if shares[best] > KEY_SHARE:
                line = fit_line(key_depths[best, None], depth, matches[best, None], span)
                residual = (differences[best] * matches[best] * edges).sum() / (matches[best] * edges).sum()
                weight = ALIKE_WEIGHT + SAME_WEIGHT / (1 + (residual / SAME_VIEW) ** 2) ** 2
                self.tie(self._key_frames[best], index, line, weight)
                return
        step = 2 if len(self._key_frames) == MAX_KEYS else 1
        self._key_frames = [*self._key_frames[::step], index]
        self._keys = torch.cat([self._keys[::step], frame])

    def solve(
        self, fars: np.ndarray, spans: np.ndarray, clarity: np.ndarray, is_metric: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """From each frame's own range, and from 0 to 1 its weight. The result is in the frames' average units."""
        ties = np.array(self._ties).reshape(-1, 6).T
        earlier, later = ties[:2].astype(int)
        weights, sources, targets, ratios = ties[2:]
        frames = sparse.identity(len(fars), format="csr")
        differences = frames[later] - frames[earlier]
        weighted = differences.T.multiply(weights * np.minimum(clarity[earlier], clarity[later]))
        pull = clarity / (METRIC_FRAMES if is_metric else SETTLING_FRAMES) ** 2
        if is_metric:
            fars = np.zeros_like(fars)
            spans = np.ones_like(spans)
        # The default ordering is for unsymmetric matrices, and fills in around keyframes.
        normal_equations = splu((weighted @ differences + sparse.diags(pull)).tocsc(), "MMD_AT_PLUS_A", 0)

        def settled(steps: np.ndarray, priors: np.ndarray) -> np.ndarray:
            """Values that differ by `steps` along the ties and lie near `priors`, less their average."""
            values = normal_equations.solve(weighted @ steps + pull * priors)
            return values - np.average(values, weights=clarity)

        scales = np.exp(settled(-np.log(ratios), -np.log(spans)))
        return scales, settled(scales[earlier] * sources - scales[later] * targets, -scales * fars)
