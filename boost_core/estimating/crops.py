"""Cutting a plan's views, and running the network over them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import torch
from torch import Tensor

from ..errors import DepthBoostError, is_out_of_memory
from ..ops import Size, as_tensor, blur, resize, view
from ..planning import Level, Patch, Plan
from ..spec import Kind
from .backend import Backend

# Networks are trained on shrunken, crisp photos. Over this range of canvas pixels for each image pixel, a view
# turns soft and is sharpened to match; sharpening one that is already crisp makes its depth worse.
SOFT_SCALES = (0.6, 1.1)
SHARPENING_SIGMA = 1.3

# Called after each batch with the passes just made and the last raw map. It may raise to cancel.
Progress = Callable[[int, Tensor], None]


@dataclass(frozen=True)
class Estimates:
    """One raw (1, 1, h, w) map for each pass of the plan, in order. `maps` may be lazy, and is read once."""

    plan: Plan
    maps: Iterable[Tensor]
    kind: Kind


# Where estimates come from: a backend, another pack's node, a recording.
Estimator = Callable[[Tensor, Plan], Estimates]


def cut_crops(picture: Tensor, level: Level, device: torch.device | None = None) -> Iterator[Tensor]:
    """Each of the level's network inputs, (1, 3, h, w)."""
    canvas = _sharpened(view(picture, level.canvas, device), max(level.canvas) / max(picture.shape[2:]))
    for patch in level.patches:
        for size in patch.inputs:
            yield oriented(resize(canvas[patch.box.window], size), patch)


def _sharpened(canvas: Tensor, scale: float) -> Tensor:
    """An unsharp mask, as strong as the canvas is soft."""
    crisp, soft = SOFT_SCALES
    if scale <= crisp:
        return canvas
    amount = min(1, (scale - crisp) / (soft - crisp))
    return canvas.lerp(blur(canvas, SHARPENING_SIGMA * max(1, scale)), -amount).clamp_(0, 1)


def oriented(values: Tensor, patch: Patch) -> Tensor:
    """Between the image's orientation and the network's, in either direction."""
    return values.flip(3) if patch.mirrored else values


def estimate(picture: Tensor, plan: Plan, backend: Backend, progress: Progress | None = None) -> Estimates:
    """`picture` is as the plan shows it. The network runs as the maps are read, so one batch is held at a time."""
    if any(side % backend.spec.multiple for level in plan.levels for size in level.inputs for side in size):
        raise DepthBoostError("The plan was made for another model. Use one backend for every step.")
    maps = (
        raw for level in plan.levels for raw in run_crops(cut_crops(picture, level, backend.device), backend, progress)
    )
    return Estimates(plan, maps, backend.spec.kind)


def run_crops(crops: Iterable[Tensor], backend: Backend, progress: Progress | None) -> Iterator[Tensor]:
    """A raw map for each crop. Runs of one size share batches, which shrink if memory runs out."""
    native_crops = backend.batch_size()
    for size, alike in groupby(crops, lambda crop: Size.of(crop.shape)):
        waiting = list(alike)
        count = max(1, round(native_crops / backend.spec.cost(size)))
        while waiting:
            try:
                maps = _predict(backend, torch.cat(waiting[:count]))
            except RuntimeError as error:
                if not is_out_of_memory(error) or min(count, len(waiting)) == 1:
                    raise
                count = min(count, len(waiting)) // 2
                continue
            del waiting[:count]
            if progress:
                progress(len(maps), maps[-1:])
            yield from maps.split(1)


def _predict(backend: Backend, batch: Tensor) -> Tensor:
    maps = as_tensor(backend.predict(batch))
    if len(maps) != len(batch) or not (maps.ndim == 3 or (maps.ndim == 4 and maps.shape[1] == 1)):
        raise DepthBoostError(
            f"The backend must return maps shaped ({len(batch)}, h, w) for these crops; it gave {tuple(maps.shape)}."
        )
    return maps.reshape(len(batch), 1, *maps.shape[-2:]).to(batch.device, torch.float32)
