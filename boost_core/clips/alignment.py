"""One scale and shift for each frame of a shot, found for all of them at once.

A network gives every frame units of its own. Fitting each to the one before is smooth, but its errors add up without
end. So frames are also tied to keyframes that show the same view, however long ago, and are all drawn weakly towards
the same range. Least squares settles the three.
"""

from array import array

import torch
from torch import Tensor

from ..ops import TINY, Size, fade, mean, resize, slope
from .fitting import Line, fit_line

# With no keyframe to hold it, a frame's range returns to the shot's over about this many frames.
SETTLING_FRAMES = 20
# Views are compared at this long side, at which a hand's shake moves little.
KEY_SIDE = 32
# A place differs from a keyframe's over these contrasts. A frame that shares less than this with all becomes one.
KEY_MISMATCH = (0.08, 0.25)
KEY_SHARE = 0.5
# Beside a tie to the frame before, one to a keyframe counts this much: if their views are only alike, and if they are
# the same to well within this many contrasts. A view that has moved ties other surfaces together, and adds flicker.
KEY_WEIGHTS, SAME_VIEW = (0.02, 3), 0.01
# At this many keyframes, every other one is dropped.
MAX_KEYS = 256
SOLVER_STEPS = 2000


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
            differences = (self._keys[:, :1] - grey).abs_() / contrast
            matches = fade(differences, *KEY_MISMATCH)
            # Plain areas match wherever the camera points, so edges decide.
            edges = slope(grey)
            shares = mean(matches * edges).flatten() / edges.mean()
            best = int(shares.argmax())
            if shares[best] > KEY_SHARE:
                line = fit_line(self._keys[best, None, 1:], depth, matches[best, None], span)
                left = (differences[best] * matches[best] * edges).sum() / (matches[best] * edges).sum()
                alike, same = KEY_WEIGHTS
                self.tie(self._key_frames[best], index, line, alike + same / (1 + (left / SAME_VIEW) ** 2) ** 2)
                return
        step = 2 if len(self._key_frames) == MAX_KEYS else 1
        self._key_frames, self._keys = [*self._key_frames[::step], index], torch.cat([self._keys[::step], frame])

    def solve(self, fars: Tensor, spans: Tensor, clarity: Tensor) -> tuple[Tensor, Tensor]:
        """From each frame's own range, and from 0 to 1 its say. The result is in the frames' average units."""
        fars, spans, clarity = (each.double() for each in (fars, spans, clarity))
        rows = torch.tensor(self._ties, dtype=torch.float64).view(-1, 6)
        (earlier, later), (weights, sources, targets, ratios) = rows[:, :2].long().T, rows[:, 2:].T
        ties = earlier, later, weights * clarity[earlier].minimum(clarity[later])
        pull = clarity / SETTLING_FRAMES**2

        def average(values: Tensor) -> Tensor:
            return (values * clarity).sum() / clarity.sum()

        logs = _settled(ties, -ratios.log(), -spans.log(), pull)
        scales = (logs - average(logs)).exp()
        shifts = _settled(ties, scales[earlier] * sources - scales[later] * targets, -scales * fars, pull)
        return scales, shifts - average(shifts)


def _settled(ties: tuple[Tensor, Tensor, Tensor], steps: Tensor, rests: Tensor, pull: Tensor) -> Tensor:
    """Values that differ by `steps` along the ties and lie near `rests`, by preconditioned conjugate gradients."""
    earlier, later, weights = ties

    def forces(stretches: Tensor) -> Tensor:
        return (
            torch.zeros_like(rests)
            .index_add_(0, later, weights * stretches)
            .index_add_(0, earlier, -weights * stretches)
        )

    stiffness = pull.index_add(0, later, weights).index_add_(0, earlier, weights)
    values, residual = rests.clone(), forces(steps - rests[later] + rests[earlier])
    direction = residual / stiffness
    first = energy = residual @ direction
    for _ in range(SOLVER_STEPS):
        if energy <= TINY**1.5 * first:
            break
        response = pull * direction + forces(direction[later] - direction[earlier])
        length = energy / (direction @ response)
        values, residual = values + length * direction, residual - length * response
        previous, energy = energy, residual @ (residual / stiffness)
        direction = residual / stiffness + energy / previous * direction
    return values
