"""Depth as 16-bit PNG or float EXR. Each file says what it holds, so that it loads back exactly."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ..boost_core.depth_map import FAR_TO_NEAR, DepthMap, as_depth_map, depth_from_image, to_distance
from ..boost_core.errors import DepthBoostError
from ..boost_core.ops import Array
from ..boost_core.outlines import harden
from ..boost_core.spec import Kind
from .atomic import check_new, write_atomically
from .exr import encode_exr, read_exr
from .formats import DepthFormat
from .images import read_image
from .png import encode_png
from .record import VERSION, read_record, record_text


def encode_depth(depth: DepthMap, form: DepthFormat, text: Mapping[str, str] | None = None, **fields: object) -> bytes:
    """`text` goes into a PNG as it is; `fields` join our record."""
    if form.hard_edges:
        depth = replace(depth, values=harden(depth.values[None, None])[0, 0])
    if form.suffix == ".png":
        levels = depth.normalised(0).clamp_(0, 1).mul_(65535).round_().numpy().astype(np.uint16)
        levels = ~levels if form.name == "png-near-black" else levels
        return encode_png(levels, {**(text or {}), **record_text(format=form.name, **fields)})
    distances = form.name == "exr-distance"
    values = to_distance(depth, form.near, form.far) if distances else depth.values
    extent = (1 / form.far, 1 / form.near) if distances else depth.range(0)
    return encode_exr(values.numpy(), record_text(format=form.name, range=extent, **fields))


def save_depth(
    depth: DepthMap | Array,
    path: str | Path,
    format: str | None = None,
    *,
    near: float = DepthFormat.near,
    far: float = DepthFormat.far,
    hard_edges: bool = False,
) -> None:
    """`format` is png, png-near-black, exr or exr-distance; by default, the path's extension. Never overwrites."""
    path = Path(path)
    form = DepthFormat(format or path.suffix.lower().lstrip("."), near, far, hard_edges)
    check_new(path, form.suffix)
    write_atomically(path, encode_depth(as_depth_map(depth), form))


def load_depth(
    path: str | Path, kind: Kind = "inverse depth", polarity: str = "near is white", far_to_near: float = FAR_TO_NEAR
) -> DepthMap:
    """Our own files state their kind and polarity; the arguments describe any other file."""
    path = Path(path)
    record = read_record(path)
    if record.get("version", VERSION) != VERSION:
        raise DepthBoostError(f"{path} was written by a newer Depth Boost. Update to open it.")
    pixels = read_exr(path) if path.suffix.lower() == ".exr" else read_image(path).pixels
    if "format" not in record:
        return depth_from_image(pixels, kind, polarity, far_to_near)
    if record["format"] == "png-near-black":
        pixels = ~pixels
    depth = depth_from_image(pixels, "metric depth" if record["format"] == "exr-distance" else "inverse depth")
    # A frame of a clip need not span the range that it was saved with.
    far, near = record.get("range", (0, 1))
    depth.quantiles[0], depth.quantiles[-1] = torch.tensor([far, near])
    return depth
