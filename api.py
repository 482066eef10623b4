"""The Python interface: it checks and converts arrays and names, then calls the core."""

from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload

import numpy as np
import torch
from torch import Tensor

from .boost_core import outputs
from .boost_core.backend import Backend
from .boost_core.depth_map import DepthMap, as_depth_maps
from .boost_core.merging import Merger
from .boost_core.ops import Array, Pictures, as_masks, is_grey_batch, like
from .boost_core.pipeline import Callbacks, boost_pictures, plan_pictures
from .boost_core.planning import Plan
from .boost_core.settings import DEFAULT_PRESET, Settings, settings_of
from .boost_core.spec import BackendSpec
from .models.catalogue import DEFAULT_MERGER, DEFAULT_MODEL, MODELS
from .models.describe import describe
from .models.load import load_backend
from .models.mergers import load_merger

Options = ParamSpec("Options")
SameArray = TypeVar("SameArray", np.ndarray, Tensor)
# So that a loop over photos loads a named model once.
_latest_backend = lru_cache(maxsize=1)(load_backend)


def plan(
    image: Array,
    model: str | Path | BackendSpec = DEFAULT_MODEL,
    preset: str | Settings = DEFAULT_PRESET,
    *,
    mask: Array | None = None,
    clip: bool = False,
) -> list[Plan]:
    """The passes that `boost` would make, one plan for each image. No network is loaded."""
    spec, pictures = model if isinstance(model, BackendSpec) else describe(model).spec, Pictures(image)
    plans = plan_pictures(pictures, spec, settings_of(preset), clip, as_masks(mask, pictures.size))
    return [each.whole for each in plans]


def boost_maps(
    image: Array,
    backend: Backend | str | Path = DEFAULT_MODEL,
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
    pictures, settings = Pictures(image), settings_of(preset)
    masks = as_masks(mask, pictures.size)
    own = None if base is None else as_depth_maps(base, pictures.size)
    merge = merger if callable(merger) else load_merger(merger)
    if not isinstance(backend, Backend):
        backend = _latest_backend(backend) if backend in MODELS else load_backend(backend)
    callbacks = Callbacks(progress=(lambda done, total, _: progress(done, total)) if progress else None)
    return list(
        boost_pictures(
            pictures, backend, merge, settings, clip=clip, own=own, masks=masks, strength=strength, callbacks=callbacks
        )
    )


def boost(
    image: SameArray,
    backend: Backend | str | Path = DEFAULT_MODEL,
    preset: str | Settings = DEFAULT_PRESET,
    *,
    merger: str | Path | Merger = DEFAULT_MERGER,
    base: DepthMap | Sequence[DepthMap] | Array | None = None,
    mask: Array | None = None,
    strength: float = 1.0,
    clip: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> SameArray:
    """float32 inverse depth at the image's size: near is large, up to a scale and a shift.

    image: RGB (H, W, 3) or (B, H, W, 3), as uint8, uint16 or floats in 0..1. An array gives an array, (H, W) or
        (B, H, W), and a tensor gives a CPU tensor.
    backend: a loaded network, or a model's name, folder or file.
    preset: single, fast, balanced, max or paper; or Settings.
    base: your own map, which keeps its shape and gains the photo's detail.
    mask: patches go, and detail is added, only where this is white.
    progress: gets the passes done and their total, and may raise to cancel.
    """
    maps = boost_maps(
        image, backend, preset, merger=merger, base=base, mask=mask, strength=strength, clip=clip, progress=progress
    )
    values = torch.stack([depth.values for depth in maps]) if image.ndim == 4 else maps[0].values
    return cast(SameArray, like(image, values))


class MapFunction(Protocol[Options]):
    @overload
    def __call__(self, depth: np.ndarray, *args: Options.args, **kwargs: Options.kwargs) -> np.ndarray: ...
    @overload
    def __call__(self, depth: DepthMap | Tensor, *args: Options.args, **kwargs: Options.kwargs) -> Tensor: ...


def _taking_arrays(function: Callable[Concatenate[DepthMap, Options], Tensor]) -> MapFunction[Options]:
    """Lets a function of one DepthMap take whatever `boost` returns."""

    @wraps(function)
    def call(depth: DepthMap | Array, *args: Any, **kwargs: Any) -> Array:
        results = [function(each, *args, **kwargs) for each in as_depth_maps(depth)]
        is_batch = isinstance(depth, np.ndarray | Tensor) and is_grey_batch(depth.shape)
        return like(depth, torch.stack(results) if is_batch or len(results) > 1 else results[0])

    return cast(MapFunction[Options], call)


to_grey = _taking_arrays(outputs.to_grey)
to_mask = _taking_arrays(outputs.to_mask)
