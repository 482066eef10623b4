"""OpenEXR files, as named layers that fill the frame."""

import io
import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from ...boost_core.errors import DepthBoostError, check_pixels
from ..record import RECORD
from .photo import Opened, Photo, Tags, from_premultiplied, plain

SIGNATURE = b"v/1\x01"
# What a picture made from a linear image should say too.
CARRIED = ("chromaticities", "colorInteropID", "owner", "comments", "capDate", "pixelAspectRatio", "xDensity")
# What programs call the finished picture among their passes.
BEAUTY = re.compile(r"(|rgba?|beauty|c|colou?r|finalimage|image|main|.*\.combined)", re.IGNORECASE)
LONG_NAMES = {"RED": "R", "GREEN": "G", "BLUE": "B", "ALPHA": "A"}


class Channel(NamedTuple):
    """stored: its name in its part. layer: all before the last dot of that, or else the part's name."""

    part: int
    stored: str
    layer: str

    @property
    def name(self) -> str:
        return f"{self.layer}.{self.stored.rpartition('.')[2]}" if self.layer else self.stored

    @property
    def ending(self) -> str:
        ending = self.stored.rpartition(".")[2].upper()
        return LONG_NAMES.get(ending, ending)


def encode_exr(values: np.ndarray, attributes: Mapping[str, Any]) -> bytes:
    """(H, W) or premultiplied (H, W, 1 to 4), lossless. Every reader shows a lone channel named Y as grey."""
    import OpenEXR

    planes = np.moveaxis(np.atleast_3d(values), 2, 0)
    channels = dict(zip("RGBA" if len(planes) >= 3 else "YA", map(plain, planes), strict=False))
    content = io.BytesIO()
    OpenEXR.File({"compression": OpenEXR.ZIP_COMPRESSION, **attributes}, channels).write(content)
    return content.getvalue()


def open_exr(stream: BinaryIO) -> Opened:
    headers = _headers(stream)
    height, width = _size(headers[0]["displayWindow"])
    return Opened(height, width, partial(_decode_plate, stream), record=headers[0].get(RECORD))


def layers_of(stream: BinaryIO) -> dict[str, dict[str, Channel]]:
    """The channels of all parts, by their layer and their ending."""
    layers: dict[str, dict[str, Channel]] = {}
    for part, header in enumerate(_headers(stream)):
        for name in (channel.name for channel in header["channels"]):
            channel = Channel(part, name, name.rpartition(".")[0] or header.get("name", ""))
            # Two parts may have the same channels, as the two eyes of a stereo render do.
            if channel.ending in layers.get(channel.layer, {}):
                channel = channel._replace(layer=f"{header.get('view') or header.get('name')}.{channel.layer}")
            layers.setdefault(channel.layer, {})[channel.ending] = channel
    return layers


def read_channels(stream: BinaryIO, channels: Sequence[Channel], outside: float) -> np.ndarray:
    """float32 (H, W, C) of the display window. Overscan is cut off, and what the file leaves out is `outside`."""
    parts = _file(stream).parts
    frame = parts[0].header["displayWindow"]
    planes = np.full((len(channels), *_size(frame)), outside, np.float32)
    for plane, channel in zip(planes, channels, strict=True):
        window, pixels = parts[channel.part].header["dataWindow"], parts[channel.part].channels[channel.stored].pixels
        if pixels.dtype == object:
            raise DepthBoostError("It is a deep EXR. Flatten it, and save it again.")
        first, last = np.maximum(frame[0], window[0]), np.minimum(frame[1], window[1])
        if (first <= last).all():
            plane[_slices(first - frame[0], last - frame[0])] = pixels[_slices(first - window[0], last - window[0])]
    return plain(np.moveaxis(planes, 0, 2))


def _decode_plate(stream: BinaryIO) -> Photo:
    layers = layers_of(stream)
    pictures = {name: channels for name, layer in layers.items() if (channels := _picture_in(layer))}
    chosen = [name for name in pictures if BEAUTY.fullmatch(name)] or list(pictures)
    if len(chosen) != 1 and "" not in chosen:
        names = ", ".join(chosen or (channel.name for layer in layers.values() for channel in layer.values()))
        raise DepthBoostError(f"It has no one picture, but {names}. Save the picture alone, as R, G and B.")
    pixels = read_channels(stream, pictures[min(chosen)], 0)
    header = _headers(stream)[0]
    tags = Tags(attributes={name: header[name] for name in CARRIED if name in header})
    return from_premultiplied(Photo(pixels, tags))


def _picture_in(layer: Mapping[str, Channel]) -> list[Channel]:
    """Colour or grey, with any alpha; or a matte. A Y beside an X or chroma is not a grey picture."""
    is_grey = "Y" in layer and not {"X", "RY"} & layer.keys()
    endings = "RGBA" if set("RGB") <= layer.keys() else "YA" if is_grey else "A" if len(layer) == 1 else ""
    return [layer[ending] for ending in endings if ending in layer]


def _headers(stream: BinaryIO) -> list[dict[str, Any]]:
    headers = [dict(part.header) for part in _file(stream, header_only=True).parts]
    for header in headers:
        check_pixels(*_size(header["dataWindow"]))
    return headers


def _file(stream: BinaryIO, header_only: bool = False) -> Any:
    import OpenEXR

    # Through a stream, since the library cannot open every accented path on Windows.
    stream.seek(0)
    file = OpenEXR.File(stream, separate_channels=True, header_only=header_only)
    # The library leaves out a part that it cannot decode.
    if not file.parts or (not header_only and len(file.parts) != len(_headers(stream))):
        raise ValueError("its pixels cannot be decoded")
    return file


def _size(window: Any) -> tuple[int, int]:
    (left, top), (right, bottom) = window
    return int(bottom) - int(top) + 1, int(right) - int(left) + 1


def _slices(first: np.ndarray, last: np.ndarray) -> tuple[slice, slice]:
    return slice(first[1], last[1] + 1), slice(first[0], last[0] + 1)
