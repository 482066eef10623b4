"""Planning and boosting."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np
import torch

from ..boost_core.depth_map import DepthMap, as_depth_maps
from ..boost_core.errors import DepthBoostError
from ..boost_core.estimating import Backend
from ..boost_core.merging import Merger
from ..boost_core.ops import Array, Pictures, as_masks, like
from ..boost_core.options import Boosting, Settings, settings_of
from ..boost_core.planning import Plan
from ..boost_core.spec import BackendSpec
from ..boost_core.tasks import SILENT, Callbacks, Networks
from ..jobs.networks import networks_of
from ..jobs.photo import boost_pictures
from ..jobs.planning import plan_pictures
from ..models.catalogue import DEFAULT_MERGER, DEFAULT_MODEL, MODELS
from ..models.describe import describe
from ..models.load import load_backend
from ..models.mergers import load_merger

# So that a loop over photos loads a named model once.
_latest_backend = lru_cache(maxsize=1)(load_backend)


def load_networks(backend: Backend | str | Path, merger: str | Path | Merger) -> Networks:
    if not isinstance(backend, Backend | str | Path):
        raise DepthBoostError(
            f"Expected a Backend, or a model's name or path; received {type(backend).__name__}. "
            "For your own network, pass Backend(predict, BackendSpec(native_size))."
        )
    merge = merger if callable(merger) else load_merger(merger)
    if not isinstance(backend, Backend):
        backend = _latest_backend(backend) if backend in MODELS else load_backend(backend)
    return networks_of(backend, merge)


def callbacks_of(progress: Callable[[int, int], None] | None) -> Callbacks:
    return Callbacks(progress=lambda done, total, _: progress(done, total)) if progress else SILENT


def plan(
    image: Array,
    model: str | Path | BackendSpec = DEFAULT_MODEL,
    preset: str | Settings = Boosting.preset,
    *,
    mask: Array | None = None,
    clip: bool = Boosting.clip,
    wrap: str | None = None,
    flatten_blanks: bool | None = None,
) -> list[Plan]:
    """The most passes that `boost` would make, one plan for each image. No network is loaded."""
    spec = model if isinstance(model, BackendSpec) else describe(model).spec
    pictures = Pictures(image)
    settings = settings_of(preset, wrap=wrap, flatten_blanks=flatten_blanks)
    return [each.whole for each in plan_pictures(pictures, spec, settings, clip, as_masks(mask, pictures.size))]


def boost_maps(
    image: Array,
    backend: Backend | str | Path = DEFAULT_MODEL,
    preset: str | Settings = Boosting.preset,
    *,
    merger: str | Path | Merger = DEFAULT_MERGER,
    base: DepthMap | Sequence[DepthMap] | Array | None = None,
    mask: Array | None = None,
    strength: float = Boosting.strength,
    clip: bool = Boosting.clip,
    wrap: str | None = None,
    flatten_blanks: bool | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[DepthMap]:
    """As `boost`, but one DepthMap for each image, which also holds the range that a clip's frames share."""
    pictures = Pictures(image)
    settings = settings_of(preset, wrap=wrap, flatten_blanks=flatten_blanks)
    masks = as_masks(mask, pictures.size)
    own = None if base is None else as_depth_maps(base, pictures.size)
    networks = load_networks(backend, merger)
    callbacks = callbacks_of(progress)
    maps = boost_pictures(
        pictures, networks, settings, clip=clip, own=own, masks=masks, strength=strength, callbacks=callbacks
    )
    return list(maps)


def boost[SameArray: (np.ndarray, torch.Tensor)](
    image: SameArray,
    backend: Backend | str | Path = DEFAULT_MODEL,
    preset: str | Settings = Boosting.preset,
    *,
    merger: str | Path | Merger = DEFAULT_MERGER,
    base: DepthMap | Sequence[DepthMap] | Array | None = None,
    mask: Array | None = None,
    strength: float = Boosting.strength,
    clip: bool = Boosting.clip,
    wrap: str | None = None,
    flatten_blanks: bool | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> SameArray:
    """float32 inverse depth at the image's size: near is large, up to a scale and a shift.

    image: RGB or RGBA, (H, W, C) or (B, H, W, C), as uint8, uint16 or floats in 0..1. An array gives an array,
        (H, W) or (B, H, W), and a tensor gives a CPU tensor.
    backend: a loaded network, or a model's name, folder or file.
    preset: single, fast, balanced, max or paper; or Settings.
    base: your own map, which keeps its shape and gains the photo's detail.
    mask: patches go, and detail is added, only where this is white.
    wrap: "x" for a 360 photo, "xy" for a tiling texture.
    flatten_blanks: False gives bars, plain backdrops and blank frames the network's own depth.
    progress: gets the passes done and their total, and may raise to cancel.
    """
    maps = boost_maps(**locals())
    values = torch.stack([depth.values for depth in maps]) if image.ndim == 4 else maps[0].values
    return cast("SameArray", like(image, values))
