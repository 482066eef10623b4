"""The depth map that a phone keeps inside a portrait: HEIC's auxiliary image, or Google's GDepth in a JPEG.

No torch, so that a folder's photos can be asked for theirs before anything slow is imported.
"""

import io
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO, NamedTuple
from xml.etree import ElementTree

import numpy as np
from PIL import Image, JpegImagePlugin
from PIL.ExifTags import Base

from ...boost_core.errors import DepthBoostError, check_pixels
from ...boost_core.spec import Kind
from ..photos.common_formats import is_heif, open_with_pillow, read_heif
from ..photos.exif import MALFORMED
from ..photos.photo import Photo, upright, with_type

JPEG_SIGNATURE = b"\xff\xd8"
GDEPTH = "{http://ns.google.com/photos/1.0/depthmap/}"
XMP = b"http://ns.adobe.com/xap/1.0/\0"
# After this name, a segment has its packet's digest (32 bytes) and length (4), and its own place in the packet (4).
EXTENDED_XMP = b"http://ns.adobe.com/xmp/extension/\0"
EXTENDED_HEADER = 40
UNITS_A_METRE = {"cm": 100, "mm": 1000}
# HEVC's number for levels that are even in distance. The others are even in disparity, with near white.
UNIFORM_DISTANCE = 2


class Embedded(NamedTuple):
    """pixels: upright (H, W, 1), which are metres if the file states a range. Otherwise near is white."""

    pixels: np.ndarray
    kind: Kind


def embedded_depth(stream: BinaryIO) -> Embedded | None:
    stream.seek(0)
    start = stream.read(64)
    stream.seek(0)
    if is_heif(start):
        return _of_heif(read_heif(stream))
    return _of_jpeg(JpegImagePlugin.JpegImageFile(stream)) if start.startswith(JPEG_SIGNATURE) else None


def _of_heif(file: Any) -> Embedded | None:
    if not file.info.get("depth_images"):
        return None
    image = file.info["depth_images"][0]
    check_pixels(*image.size[::-1])
    levels = with_type(np.atleast_3d(np.array(image))[..., :1], np.float32)
    # libheif turns each image by its own statement, and some files make one only for the photo.
    if (image.size[0] - image.size[1]) * (file.size[0] - file.size[1]) < 0:
        levels = upright(Photo(levels), _orientation(file.info.get("exif"))).pixels
    stated = image.info["metadata"]
    if stated.get("representation_type") == UNIFORM_DISTANCE:
        return _in_metres(levels, stated.get("z_near", 0), stated.get("z_far", 0), is_linear=True)
    far, near = (1 / stated[name] if stated.get(name) else 0 for name in ("d_min", "d_max"))
    return _in_metres(1 - levels, stated.get("z_near") or near, stated.get("z_far") or far, is_linear=False)


def _of_jpeg(image: JpegImagePlugin.JpegImageFile) -> Embedded | None:
    fields = dict(field for packet in _xmp_packets(image) for field in _gdepth_fields(packet))
    if "Data" not in fields:
        return None
    stored = open_with_pillow(io.BytesIO(b64decode(fields["Data"])), ("PNG", "JPEG"))
    if not stored:
        raise DepthBoostError("The depth map inside it is damaged. Copy the original from the phone again.")
    check_pixels(stored.height, stored.width)
    levels = upright(stored.decode(), _orientation(image.info.get("exif"))).pixels[..., :1]
    near, far = (float(fields.get(name, 0)) / UNITS_A_METRE.get(fields.get("Units", ""), 1) for name in ("Near", "Far"))
    return _in_metres(with_type(levels, np.float32), near, far, is_linear=fields.get("Format") == "RangeLinear")


def _in_metres(levels: np.ndarray, near: float, far: float, is_linear: bool) -> Embedded:
    """From levels that run from 0 at `near` to 1 at `far`, evenly in distance or in its inverse."""
    if not 0 < near < far < np.inf:
        return Embedded(1 - levels, "depth" if is_linear else "inverse depth")
    distances = near + levels * (far - near) if is_linear else 1 / ((1 - levels) / near + levels / far)
    return Embedded(distances, "metric depth")


def _orientation(exif: bytes | None) -> object:
    with suppress(*MALFORMED):
        tags = Image.Exif()
        tags.load(exif or b"")
        return tags.get(Base.Orientation)
    return None


def _xmp_packets(image: JpegImagePlugin.JpegImageFile) -> Iterator[bytes]:
    segments = [content for _, content in image.applist]
    yield from (each.removeprefix(XMP) for each in segments if each.startswith(XMP))
    extended: dict[bytes, list[bytes]] = {}
    # Their headers sort them by packet, and then by place.
    for part in sorted(each.removeprefix(EXTENDED_XMP) for each in segments if each.startswith(EXTENDED_XMP)):
        extended.setdefault(part[:32], []).append(part[EXTENDED_HEADER:])
    yield from map(b"".join, extended.values())


def _gdepth_fields(packet: bytes) -> Iterator[tuple[str, str]]:
    """XMP lets a field be an attribute or an element."""
    with suppress(ElementTree.ParseError, ValueError, LookupError):
        for element in ElementTree.fromstring(packet.strip(b"\0 \t\r\n")).iter():
            for name, text in (*element.items(), (element.tag, element.text or "")):
                if name.startswith(GDEPTH):
                    yield name.removeprefix(GDEPTH), text.strip()
