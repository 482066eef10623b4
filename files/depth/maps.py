"""Saving depth as 16-bit PNG or float EXR, and loading any program's. Ours say what they hold, and load exactly."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import torch

from ...boost_core.depth_map import EMPTY_DISTANCE, LARGEST_HALF, DepthMap, as_depth_map, depth_from_image, to_distance
from ...boost_core.errors import DepthBoostError
from ...boost_core.notices import notify
from ...boost_core.ops import Array, without_holes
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
from .embedded import embedded_depth

# Where a ray hit nothing, some renderers write the largest float.
AS_IF_INFINITE = 1e30
# The channels of a grey float picture differ by less than this share of their values, even after lossy compression.
MAX_FLOAT_TINT = 0.005
MAX_PICTURE_TINT = 0.1
# Indoors, a sensor's millimetres stay below this share of 16 bits.
DIM = 0.4


def encode_depth(depth: DepthMap, form: DepthFormat, text: Mapping[str, str] | None = None, **fields: object) -> bytes:
    """`text` goes into a PNG as it is; `fields` join our record."""
    if form.hard_edges:
        depth = replace(depth, values=harden(depth.values[None, None])[0, 0])
    fields = {**fields, "format": form.name}
    is_rescaled = form.name == "exr-distance" and not (depth.metric and form.near is None and form.far is None)
    if depth.farthest_surface is not None and not is_rescaled:
        fields["farthest_surface"] = depth.farthest_surface
    if form.suffix == ".png":
        if depth.metric:
            fields["inverse_distances"] = [depth.range(0)[0], *depth.shown_range(0)]
        levels = depth.normalised(0).clamp_(0, 1).mul_(65535).round_().numpy().astype(np.uint16)
        levels = ~levels if form.name == "png-near-black" else levels
        return encode_png(levels, {**(text or {}), **record_text(**fields)})
    values = depth.values
    extent = depth.range(0)
    if is_rescaled:
        least, most = depth.shown_range(0)
        near, far = form.distances((1 / most, 1 / least)) if depth.metric else form.distances()
        values = to_distance(depth, near, far)
        extent = 1 / far, 1 / near
    elif form.name == "exr-distance":
        values = values.reciprocal()
    elif depth.metric:
        fields["metric"] = True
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
    """Our own files, and the depth inside a phone's portrait, state what they are. The arguments describe any other.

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
        if embedded := embedded_depth(stream):
            return depth_from_image(*embedded, far_to_near=far_to_near)
        if chosen:
            pixels = exr.read_channels(stream, chosen.channels, -np.inf)
            transparent = None
        else:
            pixels, alpha = split_alpha(straight(first_page(file, path)).pixels)
            transparent = alpha[..., 0] < white_of(alpha.dtype) / 2 if alpha.size else None
    try:
        # A compositor hands our record on to whatever it makes of the file.
        if "format" in record and (not chosen or chosen.name == "Y"):
            return _our_own(pixels, record)
        if kind == "auto" and chosen and chosen.is_mist:
            kind, polarity = "depth", "near is black"
        elif kind == "auto":
            kind = "metric depth" if chosen and chosen.rank else _likely_kind(pixels, path, start.startswith(b"P"))
        return depth_from_image(_as_map(pixels, kind, polarity, transparent), kind, polarity, far_to_near)
    except DepthBoostError as error:
        raise DepthBoostError(f"{path}: {error}") from error


def _start(stream: BinaryIO) -> bytes:
    stream.seek(0)
    return stream.read(len(exr.SIGNATURE))


def _our_own(pixels: np.ndarray, record: Mapping[str, Any]) -> DepthMap:
    kind: Kind = "metric depth" if record["format"] == "exr-distance" else "inverse depth"
    pixels = ~pixels if record["format"] == "png-near-black" else pixels
    depth = depth_from_image(_as_map(pixels, kind, "near is white"), kind)
    far, near = record.get("range", (0, 1))
    if "inverse_distances" in record:
        far, black, near = record["inverse_distances"]
        depth = DepthMap.of(torch.where(depth.values > 0, black + depth.values * (near - black), far))
    # A frame of a clip need not span the range that it was saved with.
    depth.quantiles[0], depth.quantiles[-1] = torch.tensor([far, near])
    is_metric = depth.metric or "metric" in record or "inverse_distances" in record
    return replace(depth, metric=is_metric, farthest_surface=record.get("farthest_surface", depth.farthest_surface))


def _likely_kind(pixels: np.ndarray, path: Path, is_pfm: bool) -> Kind:
    """For a file that does not say. Where its values could as well be distances, the user is told."""
    is_float, largest = pixels.dtype.kind == "f", pixels.max(where=np.isfinite(pixels), initial=0)
    # In a PFM, infinity is how stereo datasets mark unknown disparity.
    if is_float and (
        largest >= EMPTY_DISTANCE
        or largest == LARGEST_HALF
        or (largest > 1 and not is_pfm and np.isposinf(pixels).any())
    ):
        return "metric depth"
    # A picture of depth reaches white or nearly so, and no further.
    if largest > 1 and (is_float or largest < white_of(pixels.dtype) * DIM):
        notify(f"For distances, set kind to metric depth. {path} runs to {largest:g}, and is read as inverse depth.")
    return "inverse depth"


def _as_map(pixels: np.ndarray, kind: Kind, polarity: str, transparent: np.ndarray | None = None) -> np.ndarray:
    """Without holes; or for distances their stored numbers, with 0 for a hole and infinity for a sky."""
    is_metric = kind == "metric depth"
    is_picture = pixels.dtype in (np.uint8, np.uint16) and not is_metric
    if is_picture and transparent is None:
        return pixels
    values = pixels.astype(np.float32)
    if transparent is not None:
        values[transparent] = np.nan
    # Game engines leave green and blue empty.
    if values.shape[2] == 3 and (values[..., 1:] > 0).any():
        _check_grey(
            values[(np.abs(values) < AS_IF_INFINITE).all(2)],
            MAX_FLOAT_TINT if pixels.dtype.kind == "f" else MAX_PICTURE_TINT,
        )
    values = values[..., 0]
    known = (np.abs(values) < AS_IF_INFINITE) & (values > 0 if is_metric else True)
    if not known.any():
        wanted = "distances above 0" if is_metric else "numbers"
        raise DepthBoostError(f"It holds no {wanted}. Check its kind, or render or save it again.")
    far_is_large = is_metric or polarity == "near is black"
    # Where near is large, so is infinity, which is how stereo datasets mark a hole.
    is_sky = (values <= -AS_IF_INFINITE) | (far_is_large & (values >= AS_IF_INFINITE))
    if is_metric:
        return np.where(known, values, np.where(is_sky, np.float32(np.inf), np.float32(0)))
    sign = -1 if far_is_large else 1
    values = sign * without_holes(np.where(known, sign * values, np.where(is_sky, np.float32(-np.inf), np.nan)))
    return values.round().astype(pixels.dtype) if is_picture else values


def _check_grey(colours: np.ndarray, limit: float) -> None:
    """In proportion, since a linear image is so dark that its channels hardly differ in absolute terms."""
    spread, size = np.ptp(colours, axis=1), np.abs(colours).max(1)
    if (spread / np.maximum(size, 1e-12)).sum() > limit * len(colours):
        raise DepthBoostError(
            "This is a colour picture, not a grey depth map. Use the depth itself, or name an EXR's `channel`."
        )
