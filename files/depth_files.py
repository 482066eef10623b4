"""Depth as 16-bit PNG or float EXR. Each file says what it holds, so that it loads back exactly."""

import io
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..boost_core.depth_map import FAR_TO_NEAR, DepthMap, depth_from_image
from ..boost_core.errors import DepthBoostError, check_pixels
from ..boost_core.harden import harden
from ..boost_core.render import to_distance
from ..boost_core.spec import Kind
from .atomic import write_atomically
from .formats import DepthFormat
from .images import opened, read_image
from .png import encode_png

# The PNG text key and the EXR attribute that hold our JSON record, and the version of that record.
RECORD = "depth_boost"
VERSION = 1
# Where other programs put depth, in the order of preference.
EXR_CHANNELS = ("Z", "Y", "V", "R")


def record_text(**fields: object) -> dict[str, str]:
    return {RECORD: json.dumps({"version": VERSION, **fields})}


def encode_depth(depth: DepthMap, form: DepthFormat, text: Mapping[str, str] | None = None, **fields: object) -> bytes:
    """`text` goes into a PNG as it is; `fields` join our record."""
    if form.hard_edges:
        depth = replace(depth, values=harden(depth.values[None, None])[0, 0])
    if form.suffix == ".png":
        levels = depth.normalised(0).clamp_(0, 1).mul_(65535).round_().numpy().astype(np.uint16)
        levels = ~levels if form.name == "png-near-black" else levels
        return encode_png(levels, {**(text or {}), **record_text(format=form.name, **fields)})
    import OpenEXR

    distances = form.name == "exr-distance"
    values = to_distance(depth, form.near, form.far) if distances else depth.values
    extent = (1 / form.far, 1 / form.near) if distances else depth.range(0)
    header = {"compression": OpenEXR.ZIP_COMPRESSION, **record_text(format=form.name, range=extent, **fields)}
    content = io.BytesIO()
    OpenEXR.File(header, {"Y": values.contiguous().numpy()}).write(content)
    return content.getvalue()


def save_depth(
    depth: DepthMap,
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
    write_atomically(path, encode_depth(depth, form))


def check_new(path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise DepthBoostError(f"{path} must end in {' or '.join(suffixes)}.")
    if path.exists():
        raise DepthBoostError(f"{path} exists, and is never overwritten. Choose another name, or delete it.")


def load_depth(
    path: str | Path, kind: Kind = "inverse depth", polarity: str = "near is white", far_to_near: float = FAR_TO_NEAR
) -> DepthMap:
    """Our own files state their kind and polarity; the arguments describe any other file."""
    path = Path(path)
    record = read_record(path)
    if record.get("version", VERSION) != VERSION:
        raise DepthBoostError(f"{path} was written by a newer Depth Boost. Update to open it.")
    pixels = _read_exr(path) if path.suffix.lower() == ".exr" else read_image(path).pixels
    if "format" not in record:
        return depth_from_image(pixels, kind, polarity, far_to_near)
    if record["format"] == "png-near-black":
        pixels = ~pixels
    depth = depth_from_image(pixels, "metric depth" if record["format"] == "exr-distance" else "inverse depth")
    # A frame of a clip need not span the range that it was saved with.
    far, near = record.get("range", (0, 1))
    depth.quantiles[0], depth.quantiles[-1] = torch.tensor([far, near])
    return depth


def read_record(path: Path) -> dict[str, Any]:
    """Empty for a file that is not ours."""
    if path.suffix.lower() == ".exr":
        text = _open_exr(path, header_only=True).header().get(RECORD)
    else:
        with opened(path) as image:
            text = image.info.get(RECORD)
    try:
        return dict(json.loads(text or "{}"))
    except (ValueError, TypeError):
        return {}


def _open_exr(path: Path, header_only: bool = False) -> Any:
    import OpenEXR

    try:
        # Through a stream, since the library cannot open every accented path on Windows.
        with path.open("rb") as stream:
            file = OpenEXR.File(stream, separate_channels=True, header_only=header_only)
        (left, top), (right, bottom) = file.header()["dataWindow"]
    except (OSError, RuntimeError, ValueError) as error:
        raise DepthBoostError(f"{path} is missing, damaged or not an EXR file. Check the path, or save it again.") from error
    check_pixels(int(bottom) - int(top) + 1, int(right) - int(left) + 1)
    return file


def _read_exr(path: Path) -> np.ndarray:
    channels = _open_exr(path).channels()
    by_last_name = {name.rpartition(".")[2]: channel for name, channel in channels.items()}
    for name in EXR_CHANNELS:
        if name in by_last_name:
            pixels = by_last_name[name].pixels.astype(np.float32)
            # Renderers write infinity where a ray hit nothing.
            return np.nan_to_num(pixels, nan=np.nan, posinf=pixels[np.isfinite(pixels)].max(initial=0), neginf=np.nan)
    raise DepthBoostError(f"{path} has the channels {', '.join(channels)}. Save its depth as one of {', '.join(EXR_CHANNELS)}.")
