"""The Python interface: it checks and converts arrays and names, then calls the core."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TypeVar, cast, overload

import numpy as np
import torch
from torch import Tensor

from .boost_core import outputs
from .boost_core.backend import Backend
from .boost_core.depth_map import DepthMap, as_depth_maps
from .boost_core.lens import GRAIN, ROUND, Aperture, Defocused, Focus, Lens, develop, expose, expose_in_pixels
from .boost_core.merging import Merger
from .boost_core.ops import Array, Pictures, as_masks, is_grey_batch, like, one_each
from .boost_core.pipeline import Callbacks, boost_pictures, plan_pictures
from .boost_core.planning import Plan
from .boost_core.settings import DEFAULT_PRESET, Settings, settings_of
from .boost_core.spec import BackendSpec
from .models.catalogue import DEFAULT_MERGER, DEFAULT_MODEL, MODELS
from .models.describe import describe
from .models.load import load_backend
from .models.mergers import load_merger
from .models.outline_network import find_outlines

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
    wrap: str | None = None,
    flatten_blanks: bool | None = None,
) -> list[Plan]:
    """The passes that `boost` would make, one plan for each image. No network is loaded."""
    spec, pictures = model if isinstance(model, BackendSpec) else describe(model).spec, Pictures(image)
    plans = plan_pictures(
        pictures,
        spec,
        settings_of(preset, wrap=wrap, flatten_blanks=flatten_blanks),
        clip,
        as_masks(mask, pictures.size),
    )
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
    wrap: str | None = None,
    flatten_blanks: bool | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[DepthMap]:
    """As `boost`, but one DepthMap for each image, which also holds the range that a clip's frames share."""
    pictures, settings = Pictures(image), settings_of(preset, wrap=wrap, flatten_blanks=flatten_blanks)
    masks = as_masks(mask, pictures.size)
    own = None if base is None else as_depth_maps(base, pictures.size)
    merge = merger if callable(merger) else load_merger(merger)
    if not isinstance(backend, Backend):
        backend = _latest_backend(backend) if backend in MODELS else load_backend(backend)
    callbacks = Callbacks(progress=(lambda done, total, _: progress(done, total)) if progress else None)
    return list(
        boost_pictures(
            pictures,
            backend,
            merge,
            find_outlines,
            settings,
            clip=clip,
            own=own,
            masks=masks,
            strength=strength,
            callbacks=callbacks,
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
    maps = boost_maps(
        image,
        backend,
        preset,
        merger=merger,
        base=base,
        mask=mask,
        strength=strength,
        clip=clip,
        wrap=wrap,
        flatten_blanks=flatten_blanks,
        progress=progress,
    )
    values = torch.stack([depth.values for depth in maps]) if image.ndim == 4 else maps[0].values
    return cast(SameArray, like(image, values))


@overload
def to_mask(
    depth: np.ndarray, far: float, near: float, softness: float = ..., *, image: Array | None = ...
) -> np.ndarray: ...
@overload
def to_mask(
    depth: DepthMap | Tensor, far: float, near: float, softness: float = ..., *, image: Array | None = ...
) -> Tensor: ...
def to_mask(
    depth: DepthMap | Array, far: float, near: float, softness: float = 0.02, *, image: Array | None = None
) -> Array:
    """1 between two depths, in 0..1 of the map's range, fading to 0 over `softness` outside them.

    image: the photo. With it, the result is a soft matte at the photo's size, with its hair.
    """
    maps = as_depth_maps(depth)
    pictures = [None] * len(maps) if image is None else one_each(Pictures(image), len(maps), "photos")
    device = image.device if isinstance(image, Tensor) else None
    masks = [
        outputs.to_mask(each, far, near, softness, picture, find_outlines, device)
        for each, picture in zip(maps, pictures, strict=True)
    ]
    return _as_given(depth, masks)


@overload
def to_grey(
    depth: np.ndarray,
    size: tuple[int, int] | None = ...,
    fit: str = ...,
    outlier_percent: float = ...,
    polarity: str = ...,
    gamma: float = ...,
    soften: float = ...,
    dilate_near: float = ...,
) -> np.ndarray: ...
@overload
def to_grey(
    depth: DepthMap | Tensor,
    size: tuple[int, int] | None = ...,
    fit: str = ...,
    outlier_percent: float = ...,
    polarity: str = ...,
    gamma: float = ...,
    soften: float = ...,
    dilate_near: float = ...,
) -> Tensor: ...
def to_grey(
    depth: DepthMap | Array,
    size: tuple[int, int] | None = None,
    fit: str = "crop",
    outlier_percent: float = 0,
    polarity: str = "near is white",
    gamma: float = 1,
    soften: float = 0,
    dilate_near: float = 0,
) -> Array:
    """(H, W) in 0..1. A `size` (height, width) of another shape is cut from the centre, as ComfyUI cuts hints."""
    look = size, fit, outlier_percent, polarity, gamma, soften, dilate_near
    return _as_given(depth, [outputs.to_grey(each, *look) for each in as_depth_maps(depth)])


def defocus(
    image: SameArray,
    inverse_depth: Array,
    focus: float,
    scale: float,
    input_is_linear: bool = False,
    *,
    sharp_zone: float = 0,
    aperture: Aperture = ROUND,
    highlight_gain: float = 0,
    highlight_recovery: float = 1,
    near_blur: float = 1,
    far_blur: float = 1,
    matte: Array | None = None,
    keep_matte_sharp: bool = False,
) -> SameArray:
    """Blurs an (H, W, 3 or 4) image by a radius of scale x |inverse_depth - focus| pixels, on the image's device.

    sharp_zone: the width, in the depth's units, of the zone around the focus that stays sharp.
    highlight_recovery: how much of their light clipped highlights get back. Linear input has lost none.
    highlight_gain: brightens lights further as they blur.
    near_blur, far_blur: multiply the radius in front of the focus, and behind it.
    matte: the subject's true alpha, white on the subject. keep_matte_sharp: all of it stays sharp.
    The result is an array or a tensor as the image is, of the same integer type or else float32.
    """
    lens = Lens(
        sharp_zone, aperture, highlight_gain, input_is_linear, highlight_recovery, near_blur, far_blur, keep_matte_sharp
    )
    exposure = expose_in_pixels(image, inverse_depth, focus, scale, lens, matte, find_outlines)
    return cast(SameArray, develop(exposure, image).image)


def depth_of_field(
    image: Array,
    depth: DepthMap | Array,
    focus: Focus = 0.9,
    blur: float = 1,
    *,
    sharp_zone: float = 0.05,
    input_is_linear: bool = False,
    aperture: Aperture = ROUND,
    highlight_gain: float = 0,
    highlight_recovery: float = 1,
    near_blur: float = 1,
    far_blur: float = 1,
    matte: Array | None = None,
    keep_matte_sharp: bool = False,
    grain: float = GRAIN,
    seed: int = 0,
) -> Defocused:
    """`defocus` in an artist's units, which look the same at any resolution, and with the photo's grain.

    focus: from 0 (far) to 1 (near) of the map's range; a point (x, y) in 0..1 from the top left; or a mask.
    blur: the radius of whatever lies the whole range away from the focus, as a percentage of the image's long side.
    sharp_zone: as a share of the range.
    grain: the share of the photo's grain that is put back where blur removed it. Give each frame its own `seed`.
    """
    lens = Lens(
        sharp_zone,
        aperture,
        highlight_gain,
        input_is_linear,
        highlight_recovery,
        near_blur,
        far_blur,
        keep_matte_sharp,
        grain,
        seed,
    )
    return develop(expose(image, depth, focus, blur, lens, matte, find_outlines), image)


def _as_given(depth: DepthMap | Array, results: list[Tensor]) -> Array:
    """One result or a batch, as an array or a tensor, as the depth came."""
    is_batch = len(results) > 1 or (isinstance(depth, np.ndarray | Tensor) and is_grey_batch(depth.shape))
    return like(depth, torch.stack(results) if is_batch else results[0])
