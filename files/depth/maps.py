"""Saving depth as 16-bit PNG or float EXR, and loading any program's. Ours say what they hold, and load exactly."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch

from ...boost_core.depth_map import DepthMap, as_depth_map, depth_from_image, to_distance
from ...boost_core.errors import DepthBoostError
from ...boost_core.notices import notify
from ...boost_core.ops import Array
from ...boost_core.options import DepthFile, DepthPicture, FileKind, Saving
from ...boost_core.outlines import harden
from ...boost_core.spec import Kind
from ..atomic import check_new, write_new
from ..formats import DepthFormat, choose_format
from ..photos import exr
from ..photos.images import first_page, opened
from ..photos.photo import split_alpha, straight, white_of
from ..photos.png import encode_png
from ..record import VERSION, parse_record, record_text
from .channels import choose_depth

# Where a ray hit nothing, Blender writes 1e10, which only a distance can be. Others write the largest float.
SKY, AS_IF_INFINITE = 1e9, 1e30
# The channels of a grey float picture differ by less than this share of their values, even after lossy compression.
MAX_FLOAT_TINT = 0.005
# Indoors, a sensor's millimetres stay below this share of 16 bits.
DIM = 0.4


def encode_depth(depth: DepthMap, form: DepthFormat, text: Mapping[str, str] | None = None, **fields: object) -> bytes:
    """`text` goes into a PNG as it is; `fields` join our record."""
    if form.hard_edges:
        depth = replace(depth, values=harden(depth.values[None, None])[0, 0])
    fields = {**fields, "format": form.name}
    if form.suffix == ".png":
        levels = depth.normalised(0).clamp_(0, 1).mul_(65535).round_().numpy().astype(np.uint16)
        levels = ~levels if form.name == "png-near-black" else levels
        return encode_png(levels, {**(text or {}), **record_text(**fields)})
    values, extent = depth.values, depth.range(0)
    if form.name == "exr":
        fields |= {"metric": True} if depth.metric else {}
    elif depth.metric and form.near is None and form.far is None:
        values = values.reciprocal()
    else:
        near, far = form.distances((1 / extent[1], 1 / extent[0])) if depth.metric else form.distances()
        values, extent = to_distance(depth, near, far), (1 / far, 1 / near)
    return exr.encode_exr(values.numpy(), record_text(range=extent, **fields))


def save_depth(
    depth: DepthMap | Array,
    path: str | Path,
    format: str | None = None,
    *,
    near: float | None = None,
    far: float | None = None,
    hard_edges: bool = Saving.hard_edges,
) -> None:
    """`format` is png, png-near-black, exr or exr-distance; by default, the path's extension. Never overwrites.

    near, far: mean exr-distance. Without them, metric depth keeps its distances and any other runs from 1 to 10.
    """
    path = Path(path).expanduser()
    form = choose_format(format, path.suffix.lower().lstrip("."), near, far, hard_edges)
    check_new(path, form.suffix)
    write_new(path, encode_depth(as_depth_map(depth), form))


def load_depth(
    path: str | Path,
    kind: FileKind = DepthFile.kind,
    polarity: str = DepthPicture.polarity,
    far_to_near: float = DepthPicture.far_to_near,
    *,
    channel: str | None = DepthFile.channel,
) -> DepthMap:
    """Our own files state their kind and polarity; the arguments describe any other file.

    kind: under "auto", an EXR's Z or depth channel is metric depth, and a plain picture is inverse depth.
    channel: which of an EXR's to read, where that is not clear.
    """
    DepthFile.check(kind=kind)
    path = Path(path).expanduser()
    with opened(path) as (file, stream):
        record, start = parse_record(file.record), _start(stream)
        if record.get("version", VERSION) != VERSION:
            raise DepthBoostError("It was written by a newer Depth Boost. Update to open it.")
        chosen = choose_depth(exr.layers_of(stream), channel) if start == exr.SIGNATURE else None
        if chosen:
            pixels = exr.read_channels(stream, chosen.channels, np.nan)
        else:
            pixels = split_alpha(straight(first_page(file, path)).pixels)[0]
    try:
        # A compositor hands our record on to whatever it makes of the file.
        if "format" in record and (not chosen or chosen.name == "Y"):
            return _our_own(pixels, record)
        if kind == "auto" and chosen and chosen.is_mist:
            kind, polarity = "depth", "near is black"
        elif kind == "auto":
            kind = "metric depth" if chosen and chosen.rank else _likely_kind(pixels, path, start.startswith(b"P"))
        return depth_from_image(_as_map(pixels, kind, polarity), kind, polarity, far_to_near)
    except DepthBoostError as error:
        raise DepthBoostError(f"{path}: {error}") from error


def _start(stream: BinaryIO) -> bytes:
    stream.seek(0)
    return stream.read(len(exr.SIGNATURE))


def _our_own(pixels: np.ndarray, record: Mapping[str, Any]) -> DepthMap:
    kind: Kind = "metric depth" if record["format"] == "exr-distance" else "inverse depth"
    pixels = ~pixels if record["format"] == "png-near-black" else pixels
    depth = depth_from_image(_as_map(pixels, kind, "near is white"), kind)
    # A frame of a clip need not span the range that it was saved with.
    far, near = record.get("range", (0, 1))
    depth.quantiles[0], depth.quantiles[-1] = torch.tensor([far, near])
    return replace(depth, metric=True) if record.get("metric") else depth


def _likely_kind(pixels: np.ndarray, path: Path, is_pfm: bool) -> Kind:
    """For a file that does not say. Where its values could as well be distances, the user is told."""
    is_float, largest = pixels.dtype.kind == "f", pixels.max(where=np.isfinite(pixels), initial=0)
    # In a PFM, infinity is how stereo datasets mark unknown disparity.
    if is_float and (largest >= SKY or (largest > 1 and not is_pfm and np.isposinf(pixels).any())):
        return "metric depth"
    # A picture of depth reaches white or nearly so, and no further.
    if largest > 1 and (is_float or largest < white_of(pixels.dtype) * DIM):
        notify(f"For distances, set kind to metric depth. {path} runs to {largest:g}, and is read as inverse depth.")
    return "inverse depth"


def _as_map(pixels: np.ndarray, kind: Kind, polarity: str) -> np.ndarray:
    """Distances keep their stored numbers, and holes take the farthest value."""
    if pixels.dtype in (np.uint8, np.uint16) and kind != "metric depth":
        return pixels
    values = pixels.astype(np.float32, copy=False)
    known = np.abs(values) < AS_IF_INFINITE
    if kind == "metric depth":
        known &= values > 0
    if values.shape[2] == 3 and pixels.dtype.kind == "f":
        # Game engines leave green and blue empty.
        if values[..., 1:].any():
            _check_grey(values[known.all(2)])
        values, known = values[..., :1], known[..., :1]
    if not known.any():
        wanted = "distances above 0" if kind == "metric depth" else "numbers"
        raise DepthBoostError(f"It holds no {wanted}. Check its kind, or render or save it again.")
    if known.all():
        return values
    far_is_large = kind == "metric depth" or polarity == "near is black"
    far = values.max(where=known, initial=-np.inf) if far_is_large else values.min(where=known, initial=np.inf)
    return np.where(known, values, far)


def _check_grey(colours: np.ndarray) -> None:
    """In proportion, since a linear image is so dark that its channels hardly differ in absolute terms."""
    spread, size = np.ptp(colours, axis=1), np.abs(colours).max(1)
    if (spread / np.maximum(size, 1e-12)).sum() > MAX_FLOAT_TINT * len(colours):
        raise DepthBoostError(
            "This is a colour picture, not a grey depth map. Use the depth itself, or name an EXR's `channel`."
        )
