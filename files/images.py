"""Photos as users save them: rotated, 16-bit, CMYK, with or without alpha."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
from imagecodecs import png_decode
from PIL import ExifTags, Image, ImageCms, ImageOps

from ..boost_core.errors import DepthBoostError, check_pixels

SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".tif",
    ".tiff",
    ".webp",
    ".bmp",
    ".gif",
    ".avif",
    ".heic",
    ".ppm",
    ".pgm",
}
# Only plain pixel formats: some of Pillow's others start outside programs.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "AVIF", "PPM")
PNG_BIT_DEPTH_OFFSET = 24
# EXIF orientation: (quarter turns anticlockwise, then whether to mirror left to right).
ORIENTATIONS = {2: (0, True), 3: (2, False), 4: (2, True), 5: (3, True), 6: (3, False), 7: (1, True), 8: (1, False)}


class Photo(NamedTuple):
    """pixels: upright (H, W, C) grey, RGB or RGBA, as uint8, uint16 or float32. profile: its RGB colour profile."""

    pixels: np.ndarray
    profile: bytes | None


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Reads the header only, and turns any failure here or in the body into a message that names the file."""
    # Pillow's own limit is lower than ours, and belongs to the whole process.
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        Image.init()
        # Given a path instead of a stream, Pillow maps a raw TIFF into memory and scrambles it if it is rotated.
        with (
            path.open("rb") as stream,
            Image.open(stream, formats=[name for name in FORMATS if name in Image.OPEN]) as image,
        ):
            check_pixels(image.height, image.width)
            yield image
    except DepthBoostError as error:
        raise DepthBoostError(f"{path}: {error}") from error
    except Image.UnidentifiedImageError as error:
        state = "is empty" if not path.stat().st_size else "is not an image in a format that can be read"
        raise DepthBoostError(f"{path} {state}. Save it again as JPEG, PNG, WebP or 8- or 16-bit TIFF.") from error
    except (OSError, SyntaxError, ValueError) as error:
        if cause := getattr(error, "strerror", None):
            raise DepthBoostError(f"Cannot read {path}: {cause}. Check the path and its permissions.") from error
        raise DepthBoostError(f"{path} is damaged or cut short ({error}). Copy or save it again.") from error
    finally:
        Image.MAX_IMAGE_PIXELS = limit


def check_header(path: Path) -> None:
    """Refuses what is not an image, or is too large, without decoding it."""
    with opened(path):
        pass


def read_image(path: Path) -> Photo:
    with opened(path) as image:
        profile = image.info.get("icc_profile")
        if _is_deep(image, path):
            return Photo(_read_deep(image, path), profile)
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode == "CMYK" and profile:
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB")
                or image
            )
            profile = None
        mode = "RGBA" if image.has_transparency_data else "RGB"
        coloured = image.mode in ("RGB", "RGBA", "P")
        return Photo(np.array(image if image.mode == mode else image.convert(mode)), profile if coloured else None)


def read_mask(path: Path) -> np.ndarray:
    """(H, W): a cutout's alpha, or else the picture's first channel."""
    pixels = read_image(path).pixels
    return pixels[..., 3 if pixels.shape[2] == 4 and np.ptp(pixels[..., 3]) else 0]


def _is_deep(image: Image.Image, path: Path) -> bool:
    if image.format == "PNG":
        with path.open("rb") as file:
            return file.read(PNG_BIT_DEPTH_OFFSET + 1)[-1] == 16
    if image.format == "TIFF" and image.mode != "CMYK":
        return int(np.max(image.getexif().get(ExifTags.Base.BitsPerSample, 8))) > 8
    return image.mode.startswith("I")


def _read_deep(image: Image.Image, path: Path) -> np.ndarray:
    """Pillow would cut 16-bit colour to 8 bits."""
    if image.format == "TIFF":
        pixels = tifffile.imread(path, key=0)
    else:
        pixels = png_decode(path.read_bytes()) if image.format == "PNG" else np.asarray(image, np.uint16)
    pixels = np.atleast_3d(pixels)
    # A TIFF's extra channel of no stated kind is a saved selection, not transparency.
    if image.format == "TIFF" and image.getexif().get(ExifTags.Base.ExtraSamples) in (0, (0,)):
        pixels = pixels[..., :3]
    # For a PNG, Pillow would decode it all again to look for a late tag.
    orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
    turns, mirrored = ORIENTATIONS.get(orientation, (0, False))
    pixels = np.rot90(pixels, turns)
    return np.ascontiguousarray(pixels[:, ::-1] if mirrored else pixels)
