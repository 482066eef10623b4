"""Photos in every layout, and what a picture made from one keeps."""

import io
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import OpenEXR
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from imagecodecs import cms_profile
from packets import packet
from PIL import Image, ImageCms
from PIL.ExifTags import IFD, Base
from PIL.PngImagePlugin import PngInfo, putchunk

from depth_boost import DepthBoostError
from depth_boost.cli.sources import read_record
from depth_boost.files.example import EXAMPLE_PHOTO
from depth_boost.files.photos.colour import curve_of, for_networks, profile_of
from depth_boost.files.photos.images import opened, read_image, read_mask, read_srgb
from depth_boost.files.photos.photo import Photo
from depth_boost.files.photos.png import chunks_of
from depth_boost.files.photos.writing import check_holds, encode_photo

DATA = Path(__file__).parent / "data" / "files"
RANDOM = np.random.default_rng(0)
RGB = RANDOM.integers(0, 65536, (20, 30, 3), np.uint16)
ALPHA, SPARE = RANDOM.integers(30000, 65536, (2, 20, 30, 1), np.uint16)
PROPHOTO = cms_profile(
    "rgb", whitepoint=(0.3457, 0.3585), primaries=(0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001), gamma=1.8
)
GREY_18 = cms_profile("gray", gamma=1.8)


def srgb(light):
    return np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def tiff(tmp_path, pixels, **options):
    tifffile.imwrite(tmp_path / "a.tif", pixels, metadata=None, **options)
    return read_image(tmp_path / "a.tif").pixels


@given(
    st.sampled_from([np.uint8, np.uint16]),
    st.sampled_from(["rgb", "minisblack", "miniswhite"]),
    st.sampled_from([(), (0,), (1,), (2,), (0, 0), (0, 2), (1, 0)]),
    st.booleans(),
    st.sampled_from(
        [{}, {"compression": "lzw", "predictor": True}, {"tile": (16, 16), "byteorder": ">"}, {"bigtiff": True}]
    ),
)
def test_every_tiff_layout_gives_the_same_picture(tmp_path_factory, dtype, photometric, extras, planar, options):
    white = np.iinfo(dtype).max
    colour, alpha, spare = ((each // (65535 // white)).astype(dtype) for each in (RGB, ALPHA, SPARE))
    colour = colour if photometric == "rgb" else colour[..., :1]
    stored = white - colour if photometric == "miniswhite" else colour
    stored = (stored * (alpha / white)).round().astype(dtype) if 1 in extras else stored
    stored = np.dstack([stored, *(alpha if kind else spare for kind in extras)])
    if stored.shape[2] > 1:
        options = options | {"planarconfig": "separate" if planar else "contig", "extrasamples": extras}
        stored = np.moveaxis(stored, 2, 0) if planar else stored
    found = tiff(tmp_path_factory.getbasetemp(), stored.squeeze(), photometric=photometric, **options)
    expected = np.dstack([colour, alpha]) if any(extras) else colour
    assert found.dtype == dtype and found.shape == expected.shape
    assert np.abs(found.astype(int) - expected).max() <= (1 in extras)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("P", "tiff_lzw"), ("RGB", "jpeg"), ("YCbCr", "jpeg"), ("YCbCr", None), ("LAB", None)],
)
def test_the_rarer_tiffs_read_as_pillow_reads_them(tmp_path, mode, compression):
    image = Image.open(EXAMPLE_PHOTO).resize((64, 36)).convert(mode)
    image.save(path := tmp_path / "a.tif", compression=compression)
    expected = Image.open(path) if compression == "jpeg" else image
    assert np.abs(read_image(path).pixels - np.asarray(expected.convert("RGB"), int)).max() <= 2


def test_twelve_bits_reach_white(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 3 1 4095\n" + np.array([0, 1365, 4095], ">u2").tobytes())
    assert read_image(tmp_path / "a.pgm").pixels.ravel().tolist() == [0, 21845, 65535]


def test_wide_integers_are_read_if_they_hold_8_or_16_bits(tmp_path):
    for levels in (RGB, np.uint8(RGB >> 8)):
        found = tiff(tmp_path, levels.astype(np.int32), photometric="rgb")
        assert found.dtype == levels.dtype and np.array_equal(found, levels)
    with pytest.raises(DepthBoostError, match="8 or 16 bits"):
        tiff(tmp_path, RGB.astype(np.int16), photometric="rgb")


def test_cmyk_and_ppm_keep_sixteen_bits(tmp_path):
    found = tiff(tmp_path, np.dstack([65535 - RGB, 65535 - ALPHA]), photometric="separated")
    assert found.dtype == np.uint16 and np.abs(found - RGB * (ALPHA / 65535)).max() <= 0.51
    for content in (
        b"P6\n# A comment\n30 20\n65535\n" + RGB.astype(">u2").tobytes(),
        b"P6\r\n30 20\r\n65535\r\n" + RGB.astype(">u2").tobytes(),
        b"P3 30 20 65535\n" + " ".join(map(str, RGB.ravel())).encode(),
    ):
        (tmp_path / "a.ppm").write_bytes(content)
        assert np.array_equal(read_image(tmp_path / "a.ppm").pixels, RGB)


def test_heic_is_read_upright_and_at_its_depth():
    photo = read_image(DATA / "rotated.heic")
    assert np.abs(photo.pixels - np.asarray(Image.open(EXAMPLE_PHOTO).resize((160, 90)), int)).mean() < 3
    assert photo.tags.exif == {Base.Copyright: "CC0"}
    deep = read_image(DATA / "ten_bit_p3.heic")
    assert np.abs(deep.pixels[8, :, 1] - np.linspace(0, 65535, 1024)).max() < 200 and len(np.unique(deep.pixels)) > 500
    assert deep.tags.chunks[b"cICP"][:2] == bytes([12, 13])


def test_plates_are_linear_and_networks_see_them_as_srgb(tmp_path):
    light, alpha = np.float32(RGB / 50000) ** 2, np.float32(ALPHA / 65535)
    OpenEXR.File({}, {"RGBA": np.dstack([light * alpha, alpha])}).write(str(tmp_path / "a.exr"))
    tifffile.imwrite(tmp_path / "a.tif", np.dstack([light, alpha]), photometric="rgb", extrasamples=[2])
    for name in ("a.exr", "a.tif"):
        plate = read_image(tmp_path / name)
        assert plate.is_linear and np.allclose(plate.pixels, np.dstack([light, alpha]), rtol=1e-6)
        assert np.allclose(for_networks(plate) / 65535, np.dstack([srgb(light.clip(0, 1)), alpha]), atol=1e-4)
    assert np.median(for_networks(Photo(light * 1000))) / 65535 == pytest.approx(0.46, abs=0.1)
    assert read_image(DATA / "blender_5.exr").pixels[2, 28].tolist() == pytest.approx([0.2, 0.4, 0.9, 1])


def test_a_plates_empty_alpha_and_bad_pixels_do_not_spoil_it(tmp_path):
    light = np.float32(RGB / 65535)
    spoilt = np.dstack([light, np.zeros((20, 30), np.float32)])
    spoilt[0, 0, :2], light[0, 0, :2] = (np.nan, np.inf), (0, 1)
    OpenEXR.File({}, {"RGBA": spoilt}).write(str(tmp_path / "a.exr"))
    assert np.array_equal(read_image(tmp_path / "a.exr").pixels, light)


def test_a_profile_or_a_gamma_gives_its_curve(tmp_path):
    def curve(mode, chunk=None, **options):
        chunks = PngInfo()
        if chunk:
            chunks.add(*chunk)
        Image.new(mode, (4, 4)).save(tmp_path / "a.png", pnginfo=chunks, **options)
        return curve_of(read_image(tmp_path / "a.png"))

    codes = np.linspace(0, 1, 1024)
    for found in (
        curve("RGB", icc_profile=PROPHOTO),
        curve("L", icc_profile=PROPHOTO),
        curve("L", icc_profile=GREY_18),
        curve("RGB", (b"gAMA", struct.pack(">I", 55556))),
    ):
        assert np.allclose(found, codes**1.8, atol=1e-3)
    assert np.allclose(curve("RGB", (b"cICP", bytes([1, 8, 0, 1]))), codes, atol=1e-3)
    for options in (
        {},
        {"icc_profile": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()},
        {"icc_profile": PROPHOTO[:150]},
        {"icc_profile": GREY_18},
        {"chunk": (b"gAMA", struct.pack(">I", 45455))},
        {"chunk": (b"cICP", bytes([12, 13, 0, 1]))},
    ):
        assert curve("RGB", **options) is None


def test_networks_see_another_curve_as_srgb(tmp_path):
    Image.new("L", (4, 4), 100).save(tmp_path / "a.png", icc_profile=GREY_18)
    assert np.allclose(read_srgb(tmp_path / "a.png"), 255 * srgb((100 / 255) ** 1.8), atol=1)


def test_a_grey_cutout_is_a_mask(tmp_path):
    Image.fromarray(np.uint8(np.dstack([SPARE, ALPHA]) >> 8)).save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png"), ALPHA[..., 0] >> 8)


@pytest.mark.parametrize(
    "flaw", [(0, 0, 253), (0, 0, 0), (slice(None), slice(0, 4), 0)], ids=["99%", "a pixel", "a border"]
)
def test_a_mask_in_black_and_white_is_read_by_its_colour_whatever_its_alpha(tmp_path, flaw):
    pixels = np.zeros((20, 30, 4), np.uint8)
    pixels[..., 3] = pixels[5:15, 10:20] = 255
    pixels[flaw[0], flaw[1], 3] = flaw[2]
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png"), pixels[..., 0])


@pytest.mark.parametrize("ink", [0, 255])
def test_a_stroke_on_a_transparent_layer_is_a_mask_in_any_colour(tmp_path, ink):
    pixels = np.full((20, 30, 2), (255 - ink, 0), np.uint8)
    pixels[5:15, 10:20] = ink, 100
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png"), pixels[..., 1])


@pytest.mark.parametrize("suffix", [".tif", ".gif", ".png", ".webp"])
def test_further_pages_are_mentioned(tmp_path, caplog, suffix):
    first, *others = (Image.new("RGB", (8, 8), (level,) * 3) for level in (10, 120, 250))
    first.save(tmp_path / f"one{suffix}")
    read_image(tmp_path / f"one{suffix}")
    assert not caplog.text
    first.save(tmp_path / f"a{suffix}", save_all=True, append_images=others)
    assert read_image(tmp_path / f"a{suffix}").pixels[..., 0].max() < 15 and "3 pages or frames" in caplog.text


def test_a_thumbnail_is_not_the_picture(tmp_path, caplog):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(RGB[::4, ::4], subfiletype=1)
        file.write(RGB)
    assert np.array_equal(read_image(tmp_path / "a.tif").pixels, RGB) and not caplog.text
    with pytest.raises(DepthBoostError, match="RAW file"):
        read_image((tmp_path / "a.tif").rename(tmp_path / "a.NEF"))


def test_reading_leaves_pillows_limit_alone_and_is_not_bound_by_it(tmp_path, monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    Image.new("LAB", (30, 20)).save(tmp_path / "lab.tif")
    assert read_image(tmp_path / "lab.tif").pixels.shape == (20, 30, 3)
    paths = [tmp_path / f"a{suffix}" for suffix in (".png", ".jpg", ".tif", ".webp", ".gif", ".bmp")]
    for path in paths:
        Image.new("RGB", (30, 20)).save(path)
        with opened(path):
            assert Image.MAX_IMAGE_PIXELS == 10
    with ThreadPoolExecutor(4) as pool:
        assert {photo.pixels.shape for photo in pool.map(read_image, paths * 10)} == {(20, 30, 3)}


@pytest.mark.filterwarnings("error")
def test_a_phones_200_megapixels_are_read(tmp_path):
    Image.new("L", (16320, 12240), 90).save(tmp_path / "a.jpg")
    assert read_image(tmp_path / "a.jpg").pixels.shape == (12240, 16320, 1)


@given(st.sampled_from(["png", "jpeg", "tiff", "exr"]), st.floats(0, 0.98))
def test_a_file_cut_anywhere_is_named(tmp_path_factory, form, share):
    content = encode_photo(Photo(np.float32(RGB / 65535)), form)
    (path := tmp_path_factory.getbasetemp() / "cut").write_bytes(content[: int(share * len(content))])
    with pytest.raises(DepthBoostError, match=r"cut .* again"):
        read_image(path)


def test_files_need_neither_opencv_nor_the_heic_decoder(tmp_path):
    (tmp_path / "a.png").write_bytes(encode_photo(Photo(RGB), "png"))
    code = (
        "import pathlib, sys; sys.modules['cv2'] = sys.modules['pi_heif'] = None; "
        "from depth_boost.files.photos import images, writing; "
        "sys.stdout.buffer.write(writing.encode_photo(images.read_image(pathlib.Path('a.png')), 'png'))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path) == (tmp_path / "a.png").read_bytes()


def rewritten(path, form):
    (made := path.with_name(f"made.{form}")).write_bytes(encode_photo(read_image(path), form, mark=1))
    assert read_record(made)["mark"] == 1
    return made


@pytest.mark.parametrize("form", ["png", "jpeg", "tiff"])
@pytest.mark.parametrize("source", ["png", "jpeg", "tiff"])
def test_exif_copyright_dpi_and_the_profile_are_kept(tmp_path, source, form):
    exif, notice = Image.Exif(), "© Zoë 写真".encode()
    exif.update({Base.Orientation: 6, Base.Make: "Maker", Base.Copyright: notice})
    exif.update({IFD.Exif: {Base.FNumber: 2.8, Base.ExposureBiasValue: -0.5}, IFD.GPSInfo: {1: "N"}})
    xmp = packet('<rdf:Description tiff:Orientation="6" dc:rights="mine"/>')
    chunks = PngInfo()
    chunks.add_itxt("XML:com.adobe.xmp", xmp.decode())
    options = {"exif": exif.tobytes(), "dpi": (300, 240), "icc_profile": PROPHOTO, "xmp": xmp, "pnginfo": chunks}
    if source == "tiff":
        options = {"tiffinfo": {**exif, Base.XMLPacket: xmp}, "dpi": (300, 240), "icc_profile": PROPHOTO}
    Image.new("RGB", (30, 20), (200, 100, 50)).save(tmp_path / "a", source, **options)
    made = Image.open(rewritten(tmp_path / "a", form))
    found = made.getexif()
    assert made.size == (20, 30) and found.get(Base.Orientation, 1) == 1
    assert (found[Base.Make], found[Base.Copyright].encode("latin-1")) == ("Maker", notice)
    assert {tag: float(value) for tag, value in found.get_ifd(IFD.Exif).items()} == {33437: 2.8, 37380: -0.5}
    assert not found.get_ifd(IFD.GPSInfo) and made.info["icc_profile"] == PROPHOTO
    assert tuple(map(float, made.info["dpi"])) == pytest.approx((240, 300), abs=0.02)
    assert b"<dc:rights>mine<" in made.info["xmp"] and b"Orientation" not in made.info["xmp"]
    assert np.abs(np.asarray(made, int) - (200, 100, 50)).max() <= 2


@pytest.mark.parametrize("form", ["png", "jpeg", "tiff"])
def test_a_grey_profile_a_colour_tag_and_a_pngs_copyright_are_kept(tmp_path, form):
    Image.new("L", (8, 8)).save(tmp_path / "grey.jpg", icc_profile=GREY_18)
    made = Image.open(rewritten(tmp_path / "grey.jpg", form))
    assert made.mode == "L" and made.info["icc_profile"] == GREY_18
    chunks = PngInfo()
    chunks.add(b"cICP", tag := bytes([12, 13, 0, 1]))
    chunks.add_text("Copyright", "mine")
    Image.new("RGB", (8, 8), (200, 60, 60)).save(tmp_path / "p3.png", pnginfo=chunks)
    made = Image.open(path := rewritten(tmp_path / "p3.png", form))
    assert made.getexif()[Base.Copyright] == "mine"
    if form == "png":
        assert dict(chunks_of(path.read_bytes()))[b"cICP"] == tag
    else:
        red = ImageCms.getOpenProfile(io.BytesIO(made.info["icc_profile"])).profile.red_colorant[0]
        # As Apple's own Display P3 profile has it.
        assert red == pytest.approx((0.5151, 0.2412, -0.0011), abs=1e-3)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_lossless_formats_lose_nothing(tmp_path, channels):
    deep = np.dstack([RGB, ALPHA])[..., -channels:].copy()
    for pixels, forms in (
        (np.uint8(deep >> 8), ("png", "tiff")),
        (deep, ("png", "tiff")),
        (deep[:1, :1], ("png", "tiff")),
        (np.float32(deep / 65535) * np.float32([9] + [1] * (channels - 1)), ("tiff", "exr")),
    ):
        for form in forms:
            (tmp_path / "a").write_bytes(encode_photo(Photo(pixels), form))
            found = read_image(tmp_path / "a").pixels
            assert found.dtype == pixels.dtype and np.allclose(found, pixels, rtol=1e-6, atol=0)


def test_a_wide_gamut_plate_keeps_its_colour(tmp_path):
    rec_2020 = (0.708, 0.292, 0.17, 0.797, 0.131, 0.046, 0.3127, 0.329)
    # Half of sRGB's red, by the matrix of ITU-R BT.2087.
    red = np.full((4, 4, 3), np.float32([0.6274, 0.0691, 0.0164]) / 2)
    OpenEXR.File({"chromaticities": rec_2020, "owner": "me"}, {"RGB": red}).write(str(tmp_path / "a.exr"))
    assert np.allclose(read_image(rewritten(tmp_path / "a.exr", "png")).pixels / 65535, (srgb(0.5), 0, 0), atol=0.005)
    header = OpenEXR.File(str(rewritten(tmp_path / "a.exr", "exr"))).header()
    assert header["chromaticities"] == pytest.approx(rec_2020) and header["owner"] == "me"
    assert profile_of(read_image(rewritten(tmp_path / "a.exr", "tiff")))


def test_a_format_that_would_lose_something_is_refused(tmp_path):
    content = io.BytesIO(encode_photo(Photo(RGB), "png")[:-12])
    content.seek(0, io.SEEK_END)
    putchunk(content, b"cICP", bytes([9, 16, 0, 1]))
    putchunk(content, b"IEND", b"")
    (tmp_path / "hdr.png").write_bytes(content.getvalue())
    for form, photo, words in (
        ("jpeg", Photo(np.dstack([RGB, ALPHA])), "transparency"),
        ("exr", Photo(RGB), "linear float"),
        ("tiff", read_image(tmp_path / "hdr.png"), "HDR"),
    ):
        with pytest.raises(DepthBoostError, match=words):
            check_holds(form, photo)
