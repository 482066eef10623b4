"""PNG of 8 or 16 bits, with text and a colour profile."""

import io
import zlib
from collections.abc import Mapping

import numpy as np
from imagecodecs import PNG, png_encode
from PIL.PngImagePlugin import putchunk

# The signature and the header chunk, after which other chunks may follow.
HEADER_BYTES = 33


def encode_png(pixels: np.ndarray, text: Mapping[str, str], profile: bytes | None = None) -> bytes:
    """(H, W) grey or (H, W, 3 or 4) RGB. No gamma chunk is written, so no reader applies a curve. Text is ASCII."""
    # The quickest settings, and on photos and depth no larger than slower ones.
    encoded = bytes(png_encode(np.ascontiguousarray(pixels), level=1, strategy=PNG.STRATEGY.RLE, filter=PNG.FILTER.UP))
    chunks = io.BytesIO()
    if profile:
        putchunk(chunks, b"iCCP", b"profile\0\0" + zlib.compress(profile))
    for key, value in text.items():
        putchunk(chunks, b"tEXt", key.encode("latin-1", "replace").replace(b"\0", b"")[:79] + b"\0" + value.encode())
    return encoded[:HEADER_BYTES] + chunks.getvalue() + encoded[HEADER_BYTES:]
