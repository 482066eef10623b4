import cv2
import numpy as np
import OpenEXR
import pytest
import torch
from PIL import Image, ImageOps
from PIL.PngImagePlugin import putchunk
from standins import scene

from depth_boost import DepthBoostError, depth_from_image, load_depth, save_depth, to_grey
from depth_boost.boost_core.options import Saving
from depth_boost.files.example import EXAMPLE_PHOTO
from depth_boost.files.photos.images import read_image
from depth_boost.files.photos.png import encode_png
from depth_boost.files.record import record_text


@pytest.fixture(scope="module")
def photo():
    return Image.open(EXAMPLE_PHOTO).resize((160, 90))


@pytest.fixture
def depth():
    return depth_from_image(scene(0)[1] * 17 - 2)


def orientation(number):
    exif = Image.Exif()
    exif[274] = number
    return exif


@pytest.mark.parametrize("name", ["a.JPG", "é 写真.png", "a.webp", "a.tif", "a.bmp", "cmyk.jpg", "cmyk.tif"])
def test_each_format_gives_the_same_picture(tmp_path, photo, name):
    photo.convert("CMYK" if "cmyk" in name else "RGB").save(
        tmp_path / name, **({} if "tif" in name else {"quality": 100})
    )
    assert np.abs(read_image(tmp_path / name).pixels - np.asarray(photo, float)).mean() < 3


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sixteen_bits_are_kept(tmp_path, suffix):
    pixels = np.random.default_rng(0).integers(0, 65536, (20, 30, 3), np.uint16)
    cv2.imwrite(str(tmp_path / f"a{suffix}"), pixels[..., ::-1])
    assert np.array_equal(read_image(tmp_path / f"a{suffix}").pixels, pixels)


@pytest.mark.parametrize("number", range(1, 9))
@pytest.mark.parametrize(("suffix", "deep"), [(".png", False), (".png", True), (".tif", False), (".tif", True)])
def test_exif_orientation_is_applied(tmp_path, photo, number, suffix, deep):
    grey = photo.convert("L")
    stored = Image.fromarray(np.asarray(grey).astype(np.uint16) * 257) if deep else grey
    stored.save(tmp_path / f"a{suffix}", exif=orientation(number))
    grey.info["exif"] = orientation(number).tobytes()
    found = read_image(tmp_path / f"a{suffix}").pixels[..., 0]
    assert np.array_equal(found // (257 if deep else 1), ImageOps.exif_transpose(grey))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif"])
def test_a_truncated_image_is_named(tmp_path, photo, suffix):
    photo.save(path := tmp_path / f"half{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(DepthBoostError, match=f"half{suffix}.* again"):
        read_image(path)


def test_an_oversized_file_is_refused_from_its_header(tmp_path):
    with (tmp_path / "huge.png").open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        putchunk(file, b"IHDR", (17000).to_bytes(4, "big") * 2 + bytes([8, 2, 0, 0, 0]))
        putchunk(file, b"IDAT", b"")
    with pytest.raises(DepthBoostError, match="256 megapixels"):
        read_image(tmp_path / "huge.png")


@pytest.mark.parametrize("form", Saving.declared("format")[0].choices)
def test_each_depth_format_loads_back(tmp_path, depth, form):
    save_depth(depth, path := tmp_path / f"é.{form[:3]}", form)
    assert torch.allclose(to_grey(load_depth(path)), to_grey(depth), atol=0.51 / 65535, rtol=0)


def test_round_trips_are_exact(tmp_path, depth):
    save_depth(depth, tmp_path / "a.exr")
    assert torch.equal(load_depth(tmp_path / "a.exr").values, depth.values)
    levels = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    save_depth(depth_from_image(levels), tmp_path / "a.png")
    save_depth(load_depth(tmp_path / "a.png"), tmp_path / "b.png")
    assert np.array_equal(Image.open(tmp_path / "b.png"), levels)
    assert not {"gamma", "srgb", "icc_profile"} & Image.open(tmp_path / "b.png").info.keys()


def test_distance_runs_from_near_to_far_and_hard_edges_leave_nothing_between(tmp_path):
    step = cv2.GaussianBlur((np.arange(80) > 40) * np.ones((60, 1), np.float32), (3, 3), 1)
    for hard, count in ((False, 4), (True, 2)):
        save_depth(
            depth_from_image(step), path := tmp_path / f"{hard}.exr", "exr-distance", near=2, far=50, hard_edges=hard
        )
        distance = OpenEXR.File(str(path)).channels()["Y"].pixels
        assert distance[0, [0, -1]] == pytest.approx([50, 2]) and len(np.unique(distance)) == count


def test_a_renderers_z_pass_loads_with_its_sky_far(tmp_path):
    distance = np.array([[2, 4, np.inf]], np.float32)
    OpenEXR.File({}, {"ViewLayer.Depth.Z": distance, "ViewLayer.Normal.Z": np.ones_like(distance)}).write(
        str(tmp_path / "z.exr")
    )
    assert load_depth(tmp_path / "z.exr", "metric depth").values.tolist() == [[0.5, 0.25, 0.25]]


def test_no_file_is_overwritten(tmp_path, depth):
    (tmp_path / "a.png").write_text("mine")
    with pytest.raises(DepthBoostError, match="never overwritten"):
        save_depth(depth, tmp_path / "a.png")
    assert (tmp_path / "a.png").read_text() == "mine"


def test_damaged_and_newer_depth_files_are_explained(tmp_path, depth):
    save_depth(depth, path := tmp_path / "a.exr")
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(DepthBoostError, match="damaged"):
        load_depth(path)
    (tmp_path / "a.png").write_bytes(encode_png(np.zeros((2, 2), np.uint16), record_text(version=2)))
    with pytest.raises(DepthBoostError, match="newer"):
        load_depth(tmp_path / "a.png")
