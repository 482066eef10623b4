"""The Python functions that take arrays: they check and convert, then call the core."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor

from .boost_core.backend import Backend
from .boost_core.depth_map import DepthMap, depth_from_image
from .boost_core.errors import check_range
from .boost_core.estimate import estimate
from .boost_core.merge import Merger
from .boost_core.picture import Array, Pictures, as_masks, as_tensor
from .boost_core.pipeline import plan_images, run_plans, with_strengths
from .boost_core.plan import Plan
from .boost_core.settings import DEFAULT_PRESET, Settings, settings_of
from .boost_core.spec import BackendSpec
from .models.catalogue import DEFAULT_MERGER, DEFAULT_MODEL
from .models.describe import describe
from .models.mergers import load_merger


def plan(
    image: Array,
    model: str | Path | BackendSpec = DEFAULT_MODEL,
    preset: str | Settings = DEFAULT_PRESET,
    *,
    mask: Array | None = None,
    clip: bool = False,
) -> list[Plan]:
    """The passes that `boost` would make, one plan for each image. No network is loaded."""
    spec = model if isinstance(model, BackendSpec) else describe(model).spec
    return plan_images(Pictures(image), spec, settings_of(preset), clip, as_masks(mask))


@torch.no_grad()
def boost_maps(
    image: Array,
    backend: Backend,
    preset: str | Settings = DEFAULT_PRESET,
    *,
    merger: str | Path | Merger = DEFAULT_MERGER,
    base: DepthMap | Sequence[DepthMap] | Array | None = None,
    mask: Array | None = None,
    strength: float = 1.0,
    clip: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> list[DepthMap]:
    """As `boost`, but one DepthMap for each image, which also holds the range that a clip's frames share."""
    check_range("strength", strength, 0, 1)
    pictures, settings, masks = Pictures(image), settings_of(preset), as_masks(mask)
    plans = plan_images(pictures, backend.spec, settings, clip, masks)
    total, done = sum(each.passes for each in plans), 0

    def advance(passes: int, _: Tensor) -> None:
        nonlocal done
        done += passes
        if progress:
            progress(done, total)

    source = partial(estimate, backend=backend, progress=advance)
    merge = merger if callable(merger) else load_merger(merger)
    maps = run_plans(pictures, plans, source, merge, _as_maps(base), settings.snap_edges)
    return with_strengths(maps, strength, masks)


def boost(image: Array, backend: Backend, preset: str | Settings = DEFAULT_PRESET, **options: object) -> Array:
    """float32 inverse depth at the image's size: near is large, up to a scale and a shift.

    image: RGB (H, W, 3) or (B, H, W, 3), as uint8, uint16 or floats in 0..1. An array gives an array, (H, W) or
        (B, H, W), and a tensor gives a CPU tensor.
    preset: single, fast, balanced, max or paper; or Settings.
    options: merger, base, mask, strength, clip and progress, as `boost_maps` lists them.
    """
    maps = boost_maps(image, backend, preset, **options)  # type: ignore[arg-type]
    values = torch.stack([depth.values for depth in maps]) if image.ndim == 4 else maps[0].values
    return values if isinstance(image, Tensor) else values.numpy()


def _as_maps(base: DepthMap | Sequence[DepthMap] | Array | None) -> Sequence[DepthMap] | None:
    if base is None or isinstance(base, Sequence):
        return base
    if isinstance(base, DepthMap):
        return [base]
    values = as_tensor(base)
    return [depth_from_image(each) for each in (values if values.ndim == 3 else [values])]
