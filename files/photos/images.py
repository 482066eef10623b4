"""Pictures as users save them: rotated, 16-bit, CMYK, linear, with or without alpha."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from tifffile import TiffFileError

from ...boost_core.errors import DepthBoostError, check_pixels
from ...boost_core.notices import notify
from . import arrays, exr, png, tiff
from .colour import for_networks, with_usable_profile
from .common_formats import is_heif, open_heif, open_with_pillow
from .exif import MALFORMED
from .masks import mask_of
from .photo import Opened, Photo, straight


def _suffixes(names: str) -> frozenset[str]:
    return frozenset(f".{name}" for name in names.split())


HEIF_SUFFIXES = _suffixes("heic heif hif")
SUFFIXES = HEIF_SUFFIXES | _suffixes(
    "jpg jpeg jpe jfif jif mpo png apng tif tiff webp avif bmp gif exr ppm pgm pbm pnm pfm"
)
# Most of these begin as a TIFF does, whose first picture is only a thumbnail.
RAW_SUFFIXES = _suffixes(
    "3fr arw cr2 cr3 crw dcr dng erf fff gpr iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f"
)
# Pictures that cannot be read. A folder run names each one, so that none is passed over in silence.
UNREAD_SUFFIXES = RAW_SUFFIXES | _suffixes(
    "psd psb xcf kra ora afphoto clip jxl jxr wdp jp2 j2k jpf jpx tga dds dib dpx cin hdr qoi pcx sgi pam ico svg eps"
)
# What a file with a gain map says: Ultra HDR's XMP, ISO 21496-1's segment, and Apple's XMP and auxiliary image.
GAIN_MAP_NAMES = (b"ns.adobe.com/hdr-gain-map", b"urn:iso:std:iso:ts:21496", b"HDRGainMap", b"aux:hdrgainmap")
REMEDY = "Save it again as JPEG, PNG or TIFF."
# What the decoders raise on a file that is not what its header says.
DAMAGE = (*MALFORMED, RuntimeError, EOFError, LookupError, ArithmeticError, TiffFileError)


@contextmanager
def opened(path: Path) -> Iterator[tuple[Opened, BinaryIO]]:
    """Reads the header only, and turns any failure here or in the body into a message that names the file."""
    file = None
    try:
        with path.open("rb") as stream:
            if path.suffix.lower() not in RAW_SUFFIXES and (file := _open(stream)):
                check_pixels(file.height, file.width)
                yield file, stream
    except DepthBoostError as error:
        raise DepthBoostError(f"{path}: {error}") from error
    except DAMAGE as error:
        if cause := getattr(error, "strerror", None):
            raise DepthBoostError(f"Cannot read {path}: {cause}. Check the path and its permissions.") from error
        raise DepthBoostError(f"{path} is damaged or cut short ({error}). Copy or save it again.") from error
    if not file:
        raise DepthBoostError(f"{path} {_why_unread(path)}. {REMEDY}")


def check_header(path: Path) -> None:
    """Refuses what is not an image, or is too large, without decoding it."""
    with opened(path):
        pass


def is_whole(path: Path) -> bool:
    """A file that a full disk or a broken copy has cut short still has a good header."""
    try:
        with opened(path) as (file, stream):
            if path.suffix.lower() == ".png":
                stream.seek(-len(png.END), os.SEEK_END)
                return stream.read() == png.END
            file.decode()
    except DepthBoostError:
        return False
    return True


def first_page(file: Opened, path: Path) -> Photo:
    """As it is stored, with any holes."""
    if file.pages > 1:
        notify(f"Only the first of {file.pages} pages or frames is used, in {path}.")
    return file.decode()


def read_image(path: Path) -> Photo:
    """As uint8, uint16, or finite float32."""
    with opened(path) as (file, _):
        photo = first_page(file, path)
    pixels = photo.pixels
    if photo.is_linear and not (finite := np.isfinite(pixels)).all():
        # Renderers leave the odd bad pixel, and the sun overflows a half float.
        pixels = np.nan_to_num(pixels, nan=0, posinf=pixels.max(where=finite, initial=1), neginf=0)
    elif pixels.dtype not in (np.uint8, np.uint16, np.float32):
        pixels = _narrowed(pixels, path)
    return with_usable_profile(photo._replace(pixels=pixels))


def read_srgb(path: Path) -> np.ndarray:
    return for_networks(read_image(path))


def read_mask(path: Path) -> np.ndarray:
    return mask_of(straight(read_image(path)).pixels)


def mention_gain_map(path: Path) -> None:
    """For a photo that a picture is made from. A depth map loses nothing by it."""
    content = path.read_bytes()
    if any(name in content for name in GAIN_MAP_NAMES):
        notify(f"The result is SDR, without the HDR gain map of {path}.")


def _narrowed(pixels: np.ndarray, path: Path) -> np.ndarray:
    """Wide and signed integers do not say which value is white."""
    least, most = pixels.min(), pixels.max()
    if least < 0 or most > 65535:
        raise DepthBoostError(f"{path} holds {pixels.dtype} from {least} to {most}. Save it again with 8 or 16 bits.")
    return pixels.astype(np.uint8 if most <= 255 else np.uint16)


def _open(stream: BinaryIO) -> Opened | None:
    """By content, since downloads and phones often give a file the wrong extension."""
    start = stream.read(64)
    stream.seek(0)
    if start.startswith(tiff.SIGNATURES):
        return tiff.open_tiff(stream)
    if start.startswith(exr.SIGNATURE):
        return exr.open_exr(stream)
    if start.startswith(arrays.NETPBM_SIGNATURES):
        return arrays.open_netpbm(stream)
    if start.startswith(arrays.NUMPY_SIGNATURE):
        return arrays.open_numpy(stream)
    if is_heif(start):
        return open_heif(stream)
    return open_with_pillow(stream)


def _why_unread(path: Path) -> str:
    if path.suffix.lower() in RAW_SUFFIXES:
        return "is a camera's RAW file, which must be developed first"
    if path.suffix.lower() in UNREAD_SUFFIXES:
        return f"is a {path.suffix[1:].upper()} file, which cannot be read"
    return "is not an image in a format that can be read, or is cut short" if path.stat().st_size else "is empty"
