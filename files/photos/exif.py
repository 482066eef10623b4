"""EXIF, from a photo to a picture made from it."""

import struct
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from PIL import Image
from PIL.ExifTags import IFD, Base

# Only these are carried. The others hold serial numbers, paths and sharp copies of the picture, among much else.
MAIN_TAGS = {
    *(Base.Copyright, Base.Artist, Base.ImageDescription, Base.Make, Base.Model, Base.DateTime, Base.Rating),
    *(Base.XPTitle, Base.XPComment, Base.XPAuthor, Base.XPKeywords, Base.XPSubject),
}
CAMERA_TAGS = {
    *(Base.ExifVersion, Base.ColorSpace, Base.LensMake, Base.LensModel, Base.LensSpecification),
    *(Base.FocalLength, Base.FocalLengthIn35mmFilm, Base.FNumber, Base.ExposureTime, Base.ISOSpeedRatings),
    *(Base.ExposureBiasValue, Base.ExposureProgram, Base.MeteringMode, Base.Flash, Base.WhiteBalance),
    *(Base.DateTimeOriginal, Base.DateTimeDigitized, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal),
}
# What Pillow raises on a malformed value. Cameras and editors write many, and none should cost the picture.
MALFORMED = (SyntaxError, OSError, ValueError, TypeError, KeyError, AttributeError, struct.error)


def carried(exif: Image.Exif) -> dict[int, Any]:
    """The known tags, and the location, which is written only on request."""
    values: dict[int, Any] = {}
    with suppress(*MALFORMED):
        values |= {tag: exif[tag] for tag in MAIN_TAGS if tag in exif}
        if camera := {tag: value for tag, value in exif.get_ifd(IFD.Exif).items() if tag in CAMERA_TAGS}:
            values[IFD.Exif] = camera
        if location := exif.get_ifd(IFD.GPSInfo):
            values[IFD.GPSInfo] = dict(location)
    return values


def credit(artist: bytes | None, notice: bytes | None, caption: bytes | None) -> dict[int, Any]:
    """An author, a copyright notice and a caption from elsewhere in a file, as EXIF values."""
    texts = {Base.Artist: artist, Base.Copyright: notice, Base.ImageDescription: caption}
    return {tag: text.decode("latin-1") for tag, text in texts.items() if text}


def encode_exif(values: Mapping[int, Any]) -> bytes:
    """A little-endian TIFF header and its directories."""
    return _encoded(_writable(values))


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
