"""One float channel in and out of OpenEXR files."""

import io
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..boost_core.errors import DepthBoostError, check_pixels

# Where other programs put depth, in the order of preference.
EXR_CHANNELS = ("Z", "Y", "V", "R")


def encode_exr(values: np.ndarray, attributes: Mapping[str, str]) -> bytes:
    """Lossless. A lone channel named Y is the one that every reader shows as grey."""
    import OpenEXR

    content = io.BytesIO()
    OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION, **attributes}, {"Y": np.ascontiguousarray(values)}).write(
        content
    )
    return content.getvalue()


def read_exr_header(path: Path) -> dict[str, Any]:
    return dict(_open_exr(path, header_only=True).header())


def read_exr(path: Path) -> np.ndarray:
    read_exr_header(path)  # Refuses an oversized file before it is decoded.
    channels = _open_exr(path).channels()
    # In a file of many passes, normals and positions have a Z too.
    names = [name for name in channels if re.search(r"depth\.[ZVRY]$", name, re.IGNORECASE)]
    names += [name for name in EXR_CHANNELS if name in channels] + [name for name in channels if len(channels) == 1]
    if not names:
        raise DepthBoostError(f"{path} has the channels {', '.join(channels)}. Save its depth alone, or as Z.")
    pixels = channels[names[0]].pixels.astype(np.float32)
    # Renderers write infinity where a ray hit nothing.
    return np.nan_to_num(pixels, nan=np.nan, posinf=pixels[np.isfinite(pixels)].max(initial=0), neginf=np.nan)


def _open_exr(path: Path, header_only: bool = False) -> Any:
    import OpenEXR

    try:
        # Through a stream, since the library cannot open every accented path on Windows.
        with path.open("rb") as stream:
            file = OpenEXR.File(stream, separate_channels=True, header_only=header_only)
        (left, top), (right, bottom) = file.header()["dataWindow"]
    except (OSError, RuntimeError, ValueError) as error:
        raise DepthBoostError(
            f"{path} is missing, damaged or not an EXR file. Check the path, or save it again."
        ) from error
    check_pixels(int(bottom) - int(top) + 1, int(right) - int(left) + 1)
    return file
