"""Formats that are little more than an array: PGM, PPM, PFM and NumPy's."""

import re
from typing import BinaryIO

import numpy as np

from ...boost_core.errors import DepthBoostError
from .photo import Opened, Photo, with_type

NETPBM_SIGNATURES = (b"P2", b"P3", b"P5", b"P6", b"Pf", b"PF")
NUMPY_SIGNATURE = b"\x93NUMPY"
# The kind, then the width, the height, and the white level or PFM's scale, with any comments between them.
NETPBM_HEADER = re.compile(rb"P(.)" + rb"(?:\s|#[^\r\n]*[\r\n])+([-+.\deE]+)" * 3 + rb"\s")
MAX_HEADER_BYTES = 4096


def open_netpbm(stream: BinaryIO) -> Opened | None:
    """Pillow cuts these to 8 bits or refuses them, unless they are grey."""
    header = NETPBM_HEADER.match(stream.read(MAX_HEADER_BYTES))
    if not header:
        return None
    kind, width, height, white = header[1], int(header[2]), int(header[3]), float(header[4])
    shape = (height, width, 3 if kind in b"36F" else 1)

    def decode() -> Photo:
        stream.seek(header.end())
        content, levels = stream.read(), np.dtype("u1" if white < 256 else "u2")
        if kind in b"23":
            return Photo(with_type(np.array(content.split(), levels).reshape(shape), levels, white))
        stored = np.dtype("<f4" if white < 0 else ">f4") if kind in b"fF" else levels.newbyteorder(">")
        count = int(np.prod(shape))
        # The second half of a Windows line end.
        spare = int(header[0].endswith(b"\r") and len(content) == count * stored.itemsize + 1)
        samples = np.frombuffer(content, stored, count, spare).reshape(shape)
        if kind in b"fF":
            return Photo(samples[::-1].astype(np.float32))
        return Photo(with_type(samples.astype(levels), levels, white))

    return Opened(height, width, decode)


def open_numpy(stream: BinaryIO) -> Opened:
    """Never unpickles."""
    stored = np.load(stream.name, mmap_mode="r")
    # Networks leave a batch and a channel axis in front.
    while stored.ndim > 2 and stored.shape[0] == 1 and (stored.ndim > 3 or stored.shape[2] > 4):
        stored = stored[0]
    if stored.dtype.kind not in "buif" or stored.ndim not in (2, 3) or np.atleast_3d(stored).shape[2] > 4:
        raise DepthBoostError(f"It holds {stored.dtype} shaped {stored.shape}. Save one map, shaped (H, W).")

    def decode() -> Photo:
        dtype = stored.dtype.newbyteorder("=") if stored.dtype.kind in "ui" else np.float32
        with np.errstate(over="ignore"):
            return Photo(np.atleast_3d(np.array(stored, dtype, order="C")))

    return Opened(stored.shape[0], stored.shape[1], decode)
