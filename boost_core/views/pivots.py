"""The depth that stays still."""

from ..layers import Scene, focus_in
from ..ops import Box, sampled
from ..options import Pivoting

# A point (x, y) in 0..1, a share of the depth's range, or None for the subject.
type Pivot = float | tuple[float, float] | None

# The subject is at this quantile of the depths in this share of the picture's width and height, around its centre.
SUBJECT_QUANTILE = 0.85
MIDDLE_SHARE = 0.6
SAMPLED_SIDE = 128


def pivot_of(pivoting: Pivoting) -> Pivot:
    if pivoting.pivot_by == "point":
        return pivoting.pivot_x, pivoting.pivot_y
    return pivoting.pivot if pivoting.pivot_by == "value" else None


def pivot_in(scene: Scene, pivot: Pivot) -> float:
    if isinstance(pivot, int | float):
        return Pivoting(pivot=pivot).pivot
    if pivot is not None:
        return focus_in(scene, pivot)
    size = scene.size.scaled(MIDDLE_SHARE)
    middle = Box((scene.size.height - size.height) // 2, (scene.size.width - size.width) // 2, *size)
    return sampled(scene.depth[middle.window], size.within(SAMPLED_SIDE)).cpu().quantile(SUBJECT_QUANTILE).item()
