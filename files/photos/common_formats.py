"""JPEG, PNG, WebP, AVIF, BMP and GIF through Pillow, and HEIC through libheif."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from threading import Lock
from typing import Any, BinaryIO

import numpy as np
from imagecodecs import png_decode
from PIL import Image, IptcImagePlugin, UnidentifiedImageError
from PIL.ExifTags import Base

from ...boost_core.errors import MAX_PIXELS, DepthBoostError, too_large
from ..record import RECORD, record_in
from .colour import from_cmyk
from .exif import MALFORMED, carried, credit
from .photo import Opened, Photo, Tags, dpi_of, from_premultiplied, straight, upright
from .png import COLOUR_CHUNKS, chunks_of

# Only plain pixel formats: some of Pillow's others start outside programs.
FORMATS = ("JPEG", "PNG", "WEBP", "BMP", "GIF", "AVIF", "PPM")
HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")
# The author, the copyright notice and the caption, in an IPTC record and in a PNG's text.
IPTC_CREDITS = ((2, 80), (2, 116), (2, 120))
PNG_CREDITS = ("Author", "Copyright", "Description")
_LIMIT_LOCK = Lock()


@contextmanager
def our_pixel_limit() -> Iterator[None]:
    """Pillow's is lower, and is set for the whole process. So ours stands in for as short a time as it can."""
    with _LIMIT_LOCK, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)
        theirs = Image.MAX_IMAGE_PIXELS
        Image.MAX_IMAGE_PIXELS = MAX_PIXELS
        try:
            yield
        except Image.DecompressionBombError as error:
            raise too_large("The image is") from error
        finally:
            Image.MAX_IMAGE_PIXELS = theirs


def open_with_pillow(stream: BinaryIO, formats: tuple[str, ...] = FORMATS) -> Opened | None:
    known = [name for name in formats if name in Image.registered_extensions().values()]
    try:
        with our_pixel_limit():
            image = Image.open(stream, formats=known)
    except UnidentifiedImageError:
        return None
    # A JPEG's further pictures are previews and gain maps.
    pages = 1 if image.format == "MPO" else getattr(image, "n_frames", 1)
    return Opened(image.height, image.width, partial(_decode, image, stream), pages, _record(image))


def is_heif(start: bytes) -> bool:
    return start[4:8] == b"ftyp" and any(brand in start for brand in HEIF_BRANDS)


def read_heif(stream: BinaryIO) -> Any:
    try:
        from pi_heif import open_heif
    except ImportError as error:
        raise DepthBoostError(
            "HEIC needs the package pi-heif. Run `python -m pip install pi-heif` with this program's own Python, "
            "and restart. A photo whose depth is not needed can be saved as PNG instead."
        ) from error
    return open_heif(stream, convert_hdr_to_8bit=False)


def open_heif(stream: BinaryIO) -> Opened:
    file = read_heif(stream)

    def decode() -> Photo:
        """libheif turns the picture upright, by the container's own statement, which overrules EXIF's."""
        exif, info, chunks = Image.Exif(), file.info, {}
        with suppress(*MALFORMED):
            exif.load(info.get("exif") or b"")
        if coding := info.get("nclx_profile"):
            chunks[b"cICP"] = bytes([coding["color_primaries"], coding["transfer_characteristics"], 0, 1])
        dpi = dpi_of(exif.get(Base.XResolution), exif.get(Base.YResolution))
        profile = info.get("icc_profile")
        tags = Tags(profile, {} if profile else chunks, exif=carried(exif), xmp=info.get("xmp"), dpi=dpi)
        photo = Photo(np.atleast_3d(np.array(file)), tags)
        return straight(from_premultiplied(photo)) if file.premultiplied_alpha else photo

    return Opened(file.size[1], file.size[0], decode, len(file))


def _record(image: Image.Image) -> str | None:
    if image.format == "JPEG":
        return record_in(image.info.get("comment", b"").decode("latin-1"))
    return image.info.get(RECORD)


def _decode(image: Image.Image, stream: BinaryIO) -> Photo:
    pixels, chunks = None, {}
    if image.format == "PNG":
        stream.seek(0)
        content = stream.read()
        found = dict(chunks_of(content))
        chunks = {name: bytes(body) for name, body in found.items() if len(body) == COLOUR_CHUNKS.get(name)}
        if b"eXIf" in found:
            image.info["exif"] = bytes(found[b"eXIf"])
        # Pillow would cut 16-bit colour to 8 bits.
        if found[b"IHDR"][8] == 16:
            pixels = png_decode(content)
    if pixels is None:
        pixels = _eight_bits(image)
    exif = Image.Exif()
    with suppress(*MALFORMED):
        # PNG's own method would decode the picture again.
        exif = Image.Image.getexif(image)
    info, xmp = image.info, image.info.get("xmp") or image.info.get("XML:com.adobe.xmp", "").encode()
    tags = Tags(info.get("icc_profile"), chunks, exif=_credit(image) | carried(exif), xmp=xmp or None)
    tags = replace(tags, dpi=dpi_of(*info.get("dpi", (None, None))))
    return upright(Photo(np.atleast_3d(pixels), tags), exif.get(Base.Orientation))


def _eight_bits(image: Image.Image) -> np.ndarray:
    if image.mode == "CMYK":
        return from_cmyk(np.asarray(image), image.info.get("icc_profile"))
    mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + "A" * image.has_transparency_data
    return np.array(image if image.mode == mode else image.convert(mode))


def _credit(image: Any) -> dict[int, Any]:
    """From a JPEG's IPTC record or a PNG's text, for which other formats have no place."""
    with suppress(*MALFORMED):
        if iptc := IptcImagePlugin.getiptcinfo(image):
            return credit(*map(iptc.get, IPTC_CREDITS))  # type: ignore[arg-type]
    return credit(*(image.info.get(key, "").encode() for key in PNG_CREDITS))
