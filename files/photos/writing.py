"""A finished photo as PNG, JPEG, TIFF or EXR, with the known fields of its source."""

import io
from dataclasses import replace

import numpy as np
from PIL import Image
from PIL.ExifTags import IFD, Base

from ...boost_core.errors import DepthBoostError
from ...boost_core.notices import notify
from ..record import RECORD, record_text
from .colour import is_hdr, linear_to_srgb, profile_of
from .exif import encode_exif
from .exr import encode_exr
from .photo import Photo, join_alpha, split_alpha, straight, white_of, with_type
from .png import encode_png
from .tiff import encode_tiff
from .xmp import carried_xmp

# With colour at full resolution, this leaves the grain as it is.
JPEG_QUALITY = 95
MAX_JPEG_SIDE = 65_500
# A JPEG segment holds no more, after its name.
MAX_BYTES = 65_500


def check_holds(form: str, photo: Photo) -> None:
    """Refuses a format that would lose part of the picture."""
    alpha = split_alpha(straight(photo).pixels)[1]
    if form == "jpeg" and alpha.size and alpha.min() < white_of(alpha.dtype):
        raise DepthBoostError("The photo has transparency, which JPEG cannot hold. Choose PNG or TIFF.")
    if form == "jpeg" and max(photo.pixels.shape) > MAX_JPEG_SIDE:
        raise DepthBoostError(f"A JPEG's sides end at {MAX_JPEG_SIDE} pixels. Choose PNG or TIFF.")
    if form == "exr" and not photo.is_linear:
        raise DepthBoostError("EXR is for linear float images, and the photo is not one. Choose PNG, JPEG or TIFF.")
    if form != "png" and is_hdr(photo.tags):
        raise DepthBoostError("The photo is tagged as HDR, which only PNG can state. Choose PNG.")


def encode_photo(photo: Photo, form: str, keep_location: bool = False, **fields: object) -> bytes:
    """`fields` make our record. A linear image stays linear in TIFF and EXR."""
    exif = {tag: value for tag, value in photo.tags.exif.items() if keep_location or tag != IFD.GPSInfo}
    photo = photo._replace(tags=replace(photo.tags, exif=exif, xmp=carried_xmp(photo.tags.xmp, keep_location)))
    record = record_text(**fields)
    remark = f"{RECORD} {record[RECORD]}"
    is_premultiplied = photo.premultiplied_by is not None
    if form == "exr":
        return encode_exr(_premultiplied(photo), {**photo.tags.attributes, **record})
    if form == "tiff":
        pixels = _premultiplied(photo) if is_premultiplied else photo.pixels
        return encode_tiff(pixels, remark, replace(photo.tags, profile=profile_of(photo)), is_premultiplied)
    if is_premultiplied:
        notify(f"The photo has light where its alpha is 0. {form.upper()} keeps only one of the two; TIFF keeps both.")
    photo = linear_to_srgb(straight(photo)) if photo.is_linear else straight(photo)
    return encode_png(photo.pixels, record, photo.tags) if form == "png" else _encode_jpeg(photo, remark)


def _premultiplied(photo: Photo) -> np.ndarray:
    if photo.premultiplied_by is not None:
        return join_alpha(photo.pixels, photo.premultiplied_by)
    colour, alpha = split_alpha(photo.pixels)
    return join_alpha(colour * alpha, alpha) if alpha.size else colour


def _encode_jpeg(photo: Photo, remark: str) -> bytes:
    tags, colour = photo.tags, with_type(split_alpha(photo.pixels)[0], np.uint8)
    options: dict[str, object] = {"icc_profile": profile_of(photo), "comment": remark}
    exif = dict(tags.exif)
    if tags.dpi:
        options["dpi"] = tags.dpi
        exif |= {Base.XResolution: tags.dpi[0], Base.YResolution: tags.dpi[1], Base.ResolutionUnit: 2}
    if exif and len(encoded := encode_exif(exif)) <= MAX_BYTES:
        options["exif"] = b"Exif\0\0" + encoded
    if tags.xmp and len(tags.xmp) <= MAX_BYTES:
        options["xmp"] = tags.xmp
    content = io.BytesIO()
    image = Image.fromarray(colour[..., 0] if colour.shape[2] == 1 else colour)
    image.save(content, "JPEG", quality=JPEG_QUALITY, subsampling=0, **options)
    return content.getvalue()
