"""Filling the network's batches from several pictures, where one picture's views are too few."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

from torch import Tensor

from ..planning import Plan
from .backend import Backend
from .crops import Estimates, Progress, cut_crops, estimate, run_crops

# The pictures that wait for their turn hold at most this many pixels between them: eight of 1080p.
WAITING_PIXELS = 17_000_000


def pictures_at_once(plan: Plan, backend: Backend) -> int:
    """As many pictures like this one as fill a batch with their first level."""
    fitting = round(backend.batch_size() / plan.levels[0].cost(plan.spec)) if plan.levels else 1
    return max(1, min(fitting, WAITING_PIXELS // plan.image.area))


def estimate_together(frames: Sequence[tuple[Tensor, Plan]], backend: Backend, progress: Progress) -> list[Estimates]:
    """As `estimate` of each picture. The first levels, as far as none fills a batch, are run at once for all."""
    ready: list[list[Tensor]] = [[] for _ in frames]
    batch_size = backend.batch_size()
    shared = 0
    for levels in zip(*(plan.levels for _, plan in frames), strict=False):
        if len(frames) == 1 or any(level.cost(backend.spec) >= batch_size for level in levels):
            break
        crops = (cut_crops(picture, level, backend.device) for (picture, _), level in zip(frames, levels, strict=True))
        maps = run_crops(chain.from_iterable(crops), backend, progress)
        for own, level in zip(ready, levels, strict=True):
            own.extend(islice(maps, len(level.inputs)))
        shared += 1
    return [
        replace(rest, plan=plan, maps=chain(own, rest.maps))
        for (picture, plan), own in zip(frames, ready, strict=True)
        for rest in [estimate(picture, replace(plan, levels=plan.levels[shared:]), backend, progress)]
    ]
