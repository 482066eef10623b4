"""TIFF in every layout and depth."""

from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from PIL import Image
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, RESUNIT, SAMPLEFORMAT, TiffFile, TiffPage

from ...boost_core.errors import DepthBoostError
from ..record import record_in
from .colour import from_cmyk
from .common_formats import open_with_pillow, our_pixel_limit
from .exif import MALFORMED, carried, encode_exif
from .photo import (
    Opened,
    Photo,
    Tags,
    dpi_of,
    from_premultiplied,
    join_alpha,
    plain,
    split_alpha,
    unpremultiplied,
    upright,
    white_of,
    with_type,
)

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
COLOUR_CHANNELS = {
    PHOTOMETRIC.MINISWHITE: 1,
    PHOTOMETRIC.MINISBLACK: 1,
    PHOTOMETRIC.PALETTE: 1,
    PHOTOMETRIC.RGB: 3,
    PHOTOMETRIC.YCBCR: 3,
    PHOTOMETRIC.SEPARATED: 4,
}
# Their decoders give RGB.
JPEGS = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
CENTIMETRES_PER_INCH = 2.54


def open_tiff(stream: BinaryIO) -> Opened | None:
    pages = [page.aspage() for page in TiffFile(stream).pages]
    if not pages:
        raise ValueError("it has no pages")
    if Base.DNGVersion in pages[0].tags:
        return None
    page, *others = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
    # Pillow has the fax codings and Lab. It has YCbCr too, but only compressed until version 13.
    is_packed = page.photometric == PHOTOMETRIC.YCBCR and page.compression not in (COMPRESSION.NONE, *JPEGS)
    if page.bitspersample == 1 or (page.bitspersample == 8 and (is_packed or page.photometric == PHOTOMETRIC.CIELAB)):
        file = open_with_pillow(stream, ("TIFF",))
        # Of a TIFF, Pillow checks the size again as it decodes.
        return file and file._replace(decode=our_pixel_limit()(file.decode))
    if colours := COLOUR_CHANNELS.get(PHOTOMETRIC(page.photometric)):
        decode = partial(_decode, page, colours, stream)
        return Opened(page.imagelength, page.imagewidth, decode, 1 + len(others), record_in(page.software))
    kind = f"{page.bitspersample}-bit {PHOTOMETRIC(page.photometric).name}"
    raise DepthBoostError(f"A {kind} TIFF cannot be read. Convert it to RGB, and save it again.")


def encode_tiff(pixels: np.ndarray, remark: str, tags: Tags, premultiplied: bool) -> bytes:
    """Uncompressed. The directory is written as EXIF is, since tifffile cannot write EXIF's sub-directories."""
    (height, width, channels), (colour, alpha) = pixels.shape, split_alpha(pixels)
    samples = SAMPLEFORMAT.IEEEFP if pixels.dtype.kind == "f" else SAMPLEFORMAT.UINT
    layout: dict[int, Any] = {
        Base.ImageWidth: width,
        Base.ImageLength: height,
        Base.BitsPerSample: (8 * pixels.itemsize,) * channels,
        Base.SampleFormat: (int(samples),) * channels,
        Base.SamplesPerPixel: channels,
        Base.PhotometricInterpretation: int(PHOTOMETRIC.RGB if colour.shape[2] == 3 else PHOTOMETRIC.MINISBLACK),
        Base.Compression: int(COMPRESSION.NONE),
        Base.RowsPerStrip: height,
        # Pillow counts this from the end of the directories.
        Base.StripOffsets: 0,
        Base.StripByteCounts: pixels.nbytes,
        Base.Software: remark,
    }
    if alpha.size:
        layout[Base.ExtraSamples] = int(EXTRASAMPLE.ASSOCALPHA if premultiplied else EXTRASAMPLE.UNASSALPHA)
    if tags.profile:
        layout[Base.InterColorProfile] = tags.profile
    if tags.xmp:
        layout[Base.XMLPacket] = tags.xmp
    if tags.dpi:
        layout |= {Base.XResolution: tags.dpi[0], Base.YResolution: tags.dpi[1], Base.ResolutionUnit: int(RESUNIT.INCH)}
    stored = plain(pixels.astype(pixels.dtype.newbyteorder("<"), copy=False))
    return b"".join([encode_exif({**tags.exif, **layout}), stored.data])


def _decode(page: TiffPage, colours: int, stream: BinaryIO) -> Photo:
    if max(np.add(page.dataoffsets, page.databytecounts), default=np.inf) > page.parent.filehandle.size:
        raise ValueError("its pixels run past its end")
    # From (planes, depth, H, W, interleaved samples), of which one of the first and the last is 1.
    samples = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    tags, bits = _tags(page, stream), page.bitspersample
    if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
        shades = with_type(page.colormap.T, np.uint8, 65535 if page.colormap.max() > 255 else 255)
        samples, colours = np.concatenate([shades[samples[..., 0]], samples[..., 1:]], 2), 3
    elif samples.dtype.kind == "u" and bits < 16:
        samples = with_type(samples, np.uint8 if bits <= 8 else np.uint16, 2**bits - 1)
    elif samples.dtype.kind == "f":
        with np.errstate(over="ignore"):
            samples = samples.astype(np.float32, copy=False)
    # Scientific programs save three colours as grey and two extra channels.
    if colours == 1 and samples.shape[2] == 3 and not any(page.extrasamples) and page.is_shaped:
        colours = 3
    # An extra channel of no stated kind is a saved selection, not transparency. Some programs state none at all.
    kinds = page.extrasamples or (EXTRASAMPLE.UNASSALPHA,)
    index = next((index for index, kind in enumerate(kinds) if kind), samples.shape[2])
    colour, alpha = samples[..., :colours], samples[..., colours + index : colours + index + 1]
    is_premultiplied = EXTRASAMPLE.ASSOCALPHA in kinds
    if is_premultiplied and page.photometric in (PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.SEPARATED):
        # Here it is the ink that is premultiplied, and not the light.
        colour = unpremultiplied(colour, alpha)[..., :colours]
        is_premultiplied = False
    if page.photometric == PHOTOMETRIC.MINISWHITE:
        colour = white_of(colour.dtype) - colour
    elif page.photometric == PHOTOMETRIC.SEPARATED:
        colour = from_cmyk(colour, tags.profile)
    elif page.photometric == PHOTOMETRIC.YCBCR and page.compression not in JPEGS:
        coded = Image.frombytes("YCbCr", colour.shape[1::-1], with_type(colour, np.uint8).tobytes())
        colour = with_type(np.asarray(coded.convert("RGB")), colour.dtype)
    photo = upright(Photo(join_alpha(colour, alpha), tags), page.tags.valueof(Base.Orientation))
    return from_premultiplied(photo) if is_premultiplied else photo


def _tags(page: TiffPage, stream: BinaryIO) -> Tags:
    exif = Image.Exif()
    exif.endian, exif.bigtiff = page.parent.byteorder, page.parent.is_bigtiff
    with suppress(*MALFORMED):
        exif.load_from_fp(stream, page.offset)
    values = carried(exif)
    # These programs describe the array's shape there.
    if page.is_shaped or page.is_imagej or page.is_ome:
        values.pop(Base.ImageDescription, None)
    per_inch = {RESUNIT.INCH: 1, RESUNIT.CENTIMETER: CENTIMETRES_PER_INCH}.get(RESUNIT(page.resolutionunit), 0)
    dpi = dpi_of(*(exif.get(tag, 0) * per_inch for tag in (Base.XResolution, Base.YResolution)))
    xmp = page.tags.valueof(Base.XMLPacket)
    xmp = xmp.encode() if isinstance(xmp, str) else xmp
    return Tags(page.tags.valueof(Base.InterColorProfile), exif=values, xmp=xmp, dpi=dpi)
