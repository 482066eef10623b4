"""EXIF and XMP, from a photo to a picture made from it."""

import re
import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

# The main directory's tags that are about the photo. Its others describe how that one file was laid out.
DESCRIPTIVE = {
    *(Base.DocumentName, Base.ImageDescription, Base.Make, Base.Model, Base.Software, Base.DateTime, Base.Artist),
    *(Base.HostComputer, Base.Copyright, Base.Rating, Base.RatingPercent),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
}
# Likewise about the file, in the camera's directory.
STALE = (IFD.Interop, Base.ExifImageWidth, Base.ExifImageHeight)
# What Pillow raises on a malformed value. Cameras and editors write many, and none should cost the picture.
MALFORMED = (SyntaxError, OSError, ValueError, TypeError, KeyError, AttributeError, struct.error)


def carried(exif: Image.Exif) -> dict[int, Any]:
    """Neither the orientation, which has been applied, nor the thumbnail, which would show the unblurred photo."""
    values: dict[int, Any] = {}
    with suppress(*MALFORMED):
        values |= {tag: exif[tag] for tag in DESCRIPTIVE if tag in exif}
        for directory in (IFD.Exif, IFD.GPSInfo):
            if inner := {tag: value for tag, value in exif.get_ifd(directory).items() if tag not in STALE}:
                values[directory] = inner
    return values


def credit(artist: bytes | None, notice: bytes | None) -> dict[int, Any]:
    """An author and a copyright notice from elsewhere in a file, as EXIF values."""
    return {tag: text.decode("latin-1") for tag, text in ((Base.Artist, artist), (Base.Copyright, notice)) if text}


def encode_exif(values: Mapping[int, Any]) -> bytes:
    """A little-endian TIFF header and its directories."""
    return _encoded(_writable(values))


def without_orientation(xmp: bytes) -> bytes:
    return re.sub(rb"(tiff:Orientation(?:=[\"']|>))\d", rb"\g<1>1", xmp)


def _encoded(values: Mapping[int, Any]) -> bytes:
    exif = Image.Exif()
    exif.endian = "<"
    exif.update(values)
    return exif.tobytes().removeprefix(b"Exif\0\0")


def _writable(values: Mapping[int, Any], directory: int | None = None) -> dict[int, Any]:
    kept = {}
    for tag, value in values.items():
        with suppress(*MALFORMED):
            if isinstance(value, dict):
                value = _writable(value, tag)
            elif isinstance(value, str) and not value.isascii():
                # Pillow reads text as Latin-1, and would write a question mark for each accent and ©.
                value = value.encode("latin-1")
            _encoded({directory: {tag: value}} if directory else {tag: value})
            kept[tag] = value
    return kept
