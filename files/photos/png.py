"""PNG of 8 or 16 bits, with text and tags."""

import io
import struct
import zlib
from collections.abc import Iterator, Mapping

import numpy as np
from imagecodecs import PNG, png_encode
from PIL.PngImagePlugin import putchunk

from .exif import encode_exif
from .photo import Tags, plain

SIGNATURE = b"\x89PNG\r\n\x1a\n"
END = b"\0\0\0\0IEND\xaeB`\x82"
# The signature and the header chunk, after which other chunks may follow.
HEADER_BYTES = 33
# The chunks besides a profile that state colour, and their lengths.
COLOUR_CHUNKS = {b"cICP": 4, b"sRGB": 1, b"gAMA": 4, b"cHRM": 32, b"mDCV": 24, b"cLLI": 8}
INCHES_PER_METRE = 1 / 0.0254
NO_TAGS = Tags()


def encode_png(pixels: np.ndarray, text: Mapping[str, str], tags: Tags = NO_TAGS) -> bytes:
    """(H, W) or (H, W, 1 to 4). Without tags no gamma is stated, so no reader applies a curve. Text is ASCII."""
    # The quickest settings, and on photos and depth hardly larger than slower ones.
    encoded = bytes(png_encode(plain(pixels), level=1, strategy=PNG.STRATEGY.RLE, filter=PNG.FILTER.UP))
    chunks = io.BytesIO()
    for name, content in tags.chunks.items():
        putchunk(chunks, name, content)
    if tags.profile:
        putchunk(chunks, b"iCCP", b"profile\0\0" + zlib.compress(tags.profile))
    if tags.dpi:
        putchunk(chunks, b"pHYs", struct.pack(">IIB", *(round(dots * INCHES_PER_METRE) for dots in tags.dpi), 1))
    if tags.exif:
        putchunk(chunks, b"eXIf", encode_exif(tags.exif))
    if tags.xmp:
        putchunk(chunks, b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + tags.xmp)
    for key, value in text.items():
        putchunk(chunks, b"tEXt", key.encode("latin-1", "replace").replace(b"\0", b"")[:79] + b"\0" + value.encode())
    return encoded[:HEADER_BYTES] + chunks.getvalue() + encoded[HEADER_BYTES:]


def chunks_of(content: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """Pillow passes over the chunks that it does not know, and finds late ones only by decoding the picture."""
    start = len(SIGNATURE)
    while start + 12 <= len(content):
        length, name = struct.unpack_from(">I4s", content, start)
        yield name, memoryview(content)[start + 8 : start + 8 + length]
        start += 12 + length
