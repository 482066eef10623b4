"""Other programs' depth files, and our own from earlier releases."""

from pathlib import Path

import numpy as np
import OpenEXR
import pytest
import tifffile
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import maximum_filter, minimum_filter
from standins import scene

from depth_boost import DepthBoostError, DepthMap, depth_from_image, load_depth, save_depth
from depth_boost.boost_core.ops import Size
from depth_boost.boost_core.options import Saving
from depth_boost.files.record import record_text

DATA = Path(__file__).parent / "data" / "files"
INVERSE = scene(0, 24, 32)[1]
Z = 1 / INVERSE
COLOUR = dict(zip("RGB", np.random.default_rng(0).random((3, 24, 32), np.float32), strict=True))
OTHER = Z[::-1].copy()


def write_exr(path, *parts, **header):
    """Each part is its name and its channels."""
    made = [OpenEXR.Part(dict(header), {k: v.copy() for k, v in channels.items()}, name) for name, channels in parts]
    OpenEXR.File(made).write(str(path))
    return path


def write_pfm(path, values, order="<"):
    header = f"{'PF' if values.ndim == 3 else 'Pf'}\n{values.shape[1]} {values.shape[0]}\n{'-' * (order == '<')}1.0\n"
    path.write_bytes(header.encode() + values[::-1].astype(f"{order}f4").tobytes())


def distances(path):
    return OpenEXR.File(str(path)).channels()["Y"].pixels


LAYOUTS = {
    "alone": [("", {"Z": Z})],
    "beside the colours": [("", COLOUR | {"Z": Z})],
    "called depth": [("", COLOUR | {"depth": Z})],
    "V-Ray": [("", COLOUR | {"VRayZDepth": Z})],
    "V-Ray, in grey": [("", COLOUR | {f"VRayZDepth.{name}": Z for name in "RGB"})],
    "Redshift": [("", COLOUR | {"Z.R": Z, "P.X": OTHER, "P.Y": OTHER, "P.Z": OTHER})],
    "Nuke's parts": [("rgba", COLOUR), ("depth", {"depth.Z": Z})],
    "named by its part": [("rgba", COLOUR), ("N", dict.fromkeys("XYZ", OTHER)), ("ZDepth", {"R": Z})],
    "in an unnamed part": [("subimage00", COLOUR), ("subimage01", {"Z": Z})],
    "among its likes": [("", {"A.Denoising Depth.Z": OTHER, "A.Depth.Z": Z, "A.Mist.Z": OTHER, "A.Normal.Z": OTHER})],
    "Unreal": [("", COLOUR | {"QueueWorldDepth.R": Z, "QueueWorldDepth.G": Z * 0, "QueueWorldDepth.B": Z * 0})],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_exrs_depth_is_found_and_read_as_distance(tmp_path, layout):
    depth = load_depth(write_exr(tmp_path / "a.EXR", *LAYOUTS[layout]))
    assert depth.metric and np.allclose(depth.values, INVERSE, rtol=1e-6)


def test_a_stated_kind_overrules_the_channels_name(tmp_path):
    path = write_exr(tmp_path / "a.exr", ("", {"depth.Z": INVERSE}))
    assert np.array_equal(load_depth(path, "inverse depth").values, INVERSE)


@pytest.mark.parametrize("brightness", [1, 0.02])
def test_a_colour_plate_is_not_depth(tmp_path, brightness):
    write_exr(tmp_path / "a.exr", ("", {name: values * brightness for name, values in COLOUR.items()}))
    tifffile.imwrite(tmp_path / "a.tif", np.dstack(list(COLOUR.values())) * brightness, photometric="rgb")
    for name in ("a.exr", "a.tif"):
        with pytest.raises(DepthBoostError, match=f"{name}.*colour picture"):
            load_depth(tmp_path / name)
    assert np.array_equal(load_depth(tmp_path / "a.exr", channel="G").values, COLOUR["G"] * brightness)


def test_an_unclear_choice_is_listed_and_can_be_named(tmp_path):
    path = write_exr(tmp_path / "a.exr", ("", COLOUR | {"Back.Depth.Z": OTHER, "Front.Depth.Z": Z}))
    with pytest.raises(DepthBoostError, match=r"one of: Back.Depth.Z, Front.Depth.Z\.$"):
        load_depth(path)
    for name in ("Front.Depth.Z", "front.depth", "Front"):
        assert np.allclose(load_depth(path, channel=name).values, INVERSE)
    with pytest.raises(DepthBoostError, match=r"no channel 'Side'.*Front.Depth.Z"):
        load_depth(path, channel="Side")
    with pytest.raises(DepthBoostError, match=r"None of its channels.*RGB, pass7"):
        load_depth(write_exr(path, ("", COLOUR | {"pass7": Z})))


def test_what_blender_wrote_loads_in_metres():
    places = [12, 20, 2], [2, 28, 28]
    assert (1 / load_depth(DATA / "blender_5.exr").values[places]).tolist() == pytest.approx([3, 8, 1e10])
    near, middle, sky = load_depth(DATA / "blender_5.exr", channel="Mist").values[places]
    assert near > middle > sky
    with pytest.raises(DepthBoostError, match=r"one of: ViewLayer.Depth.Z, right.ViewLayer.Depth.Z"):
        load_depth(DATA / "blender_5_stereo.exr")
    left, right = (
        load_depth(DATA / "blender_5_stereo.exr", channel=f"{eye}ViewLayer.Depth.Z") for eye in ("", "right.")
    )
    assert not torch.equal(left.values, right.values)


@given(st.integers(-20, 15), st.integers(-20, 15), st.integers(-5, 5))
def test_an_exr_fills_its_display_window(tmp_path_factory, left, top, origin):
    windows = {
        "displayWindow": (np.int32([origin, origin]), np.int32([origin + 19, origin + 17])),
        "dataWindow": (np.int32([origin + left, origin + top]), np.int32([origin + left + 31, origin + top + 23])),
    }
    path = write_exr(tmp_path_factory.getbasetemp() / "window.exr", ("", {"Z": Z}), **windows)
    canvas = np.full((80, 80), np.nan)
    canvas[20 + top : 44 + top, 20 + left : 52 + left] = INVERSE
    expected = canvas[20:38, 20:40]
    assert np.allclose(load_depth(path).values, np.nan_to_num(expected, nan=np.nanmin(expected)))


WRITERS = {
    "little.pfm": write_pfm,
    "big.pfm": lambda path, values: write_pfm(path, values, ">"),
    "rgb.pfm": lambda path, values: write_pfm(path, np.dstack([values] * 3)),
    "half.tif": lambda path, values: tifffile.imwrite(path, values.astype(np.float16)),
    "double.tif": lambda path, values: tifffile.imwrite(path, values.astype(np.float64), byteorder=">"),
    "packed.tif": lambda path, values: tifffile.imwrite(path, values, compression="lzw", predictor=3, tile=(16, 16)),
    "rgb.tif": lambda path, values: tifffile.imwrite(path, np.dstack([values] * 3), photometric="rgb"),
    "plain.npy": np.save,
    "batch.npy": lambda path, values: np.save(path, values[None, None].astype(">f8")),
    "fortran.npy": lambda path, values: np.save(path, np.asfortranarray(values[..., None])),
    "grey.exr": lambda path, values: write_exr(path, ("", dict.fromkeys("RGB", values))),
}


@pytest.mark.parametrize("name", WRITERS)
def test_floats_keep_their_values_and_holes_take_their_surface(tmp_path, name):
    WRITERS[name](path := tmp_path / name, INVERSE)
    assert np.allclose(load_depth(path).values, INVERSE, rtol=1e-3 if "half" in name else 0)
    for kind, polarity, values in (
        ("auto", "near is white", INVERSE),
        ("inverse depth", "near is black", 1 - INVERSE),
        ("depth", "near is black", Z),
        ("metric depth", "near is white", Z),
    ):
        WRITERS[name](path, values)
        expected = load_depth(path, kind, polarity).values
        holed = values.copy()
        row, column = np.argwhere(maximum_filter(INVERSE, 3) - minimum_filter(INVERSE, 3) < 0.02)[-1]
        holed[row, column] = np.nan
        # Infinitely far, for every kind.
        holed[12, 15], expected[12, 15] = -np.inf if polarity == "near is white" else np.inf, expected.min()
        WRITERS[name](path, holed)
        assert torch.allclose(load_depth(path, kind, polarity).values, expected, atol=0.01)


@pytest.mark.parametrize("sky", [np.inf, 1e10])
def test_only_distances_have_a_sky_at_infinity(tmp_path, sky):
    tifffile.imwrite(tmp_path / "a.tif", np.float32([[2, 4, sky]]))
    near, middle, far = load_depth(tmp_path / "a.tif").values[0]
    assert (near, middle) == (0.5, 0.25) and far <= middle
    # Middlebury's unknown disparity.
    write_pfm(tmp_path / "a.pfm", np.float32([[2, 4, np.inf]]))
    assert load_depth(tmp_path / "a.pfm").values.tolist() == [[2, 4, 4]]


def test_an_array_of_distances_may_have_an_infinite_sky():
    assert depth_from_image(np.float32([[2, 4, np.inf]]), "metric depth").values.tolist() == [[0.5, 0.25, 0.25]]


def test_values_that_could_be_distances_are_pointed_out(tmp_path, caplog):
    for values, kind, noticed in (
        (INVERSE, "auto", False),
        (np.uint16(INVERSE * 65535), "auto", False),
        (Z, "inverse depth", False),
        (Z, "auto", True),
        (np.uint16(Z * 1000), "auto", True),
    ):
        tifffile.imwrite(tmp_path / "a.tif", values)
        caplog.clear()
        assert not load_depth(tmp_path / "a.tif", kind).metric
        assert ("set kind to metric depth" in caplog.text) == noticed


def test_what_is_no_map_is_refused_with_its_cause(tmp_path):
    for values, kind, words in (
        (np.full((4, 4), np.nan), "auto", "no numbers"),
        (-Z, "metric depth", "no distances above 0"),
        (np.zeros((5, 6, 7)), "auto", r"shaped \(5, 6, 7\)"),
        (np.array([[{}]]), "auto", "a.npy"),
    ):
        np.save(tmp_path / "a.npy", values)
        with pytest.raises(DepthBoostError, match=words):
            load_depth(tmp_path / "a.npy", kind)


def test_known_distances_are_kept_unless_others_are_given(tmp_path):
    save_depth(INVERSE, tmp_path / "own.exr", near=2, far=40)
    own, millimetres = distances(tmp_path / "own.exr"), (Z * 1000).astype(np.uint16)
    assert (own.min(), own.max()) == pytest.approx((2, 40))
    Image.fromarray(millimetres).save(tmp_path / "mm.png")
    tifffile.imwrite(tmp_path / "mm.tif", millimetres.astype(np.int32))
    save_depth(load_depth(tmp_path / "own.exr"), tmp_path / "inverse.exr")
    cases = [
        (load_depth(tmp_path / "own.exr"), own),
        (load_depth(tmp_path / "inverse.exr"), own),
        (load_depth(write_exr(tmp_path / "z.exr", ("", {"Z": Z}))), Z),
        (load_depth(tmp_path / "mm.png", "metric depth"), millimetres),
        (load_depth(tmp_path / "mm.tif", "metric depth"), millimetres),
        (depth_from_image(Z, "metric depth"), Z),
    ]
    for index, (depth, expected) in enumerate(cases):
        save_depth(depth, tmp_path / f"{index}.exr", "exr-distance")
        assert np.allclose(distances(tmp_path / f"{index}.exr"), expected, rtol=1e-6)
    for depth, given_far, expected in ((cases[0][0], 90, (2, 90)), (INVERSE, 90, (1, 90)), (INVERSE, None, (1, 10))):
        save_depth(depth, path := tmp_path / f"{expected}.exr", "exr-distance", far=given_far)
        assert (distances(path).min(), distances(path).max()) == pytest.approx(expected)


def test_our_record_on_a_compositors_file_is_not_believed(tmp_path):
    path = write_exr(tmp_path / "a.exr", ("", COLOUR | {"Z": Z}), **record_text(format="exr", range=(0, 5)))
    assert np.allclose(load_depth(path).values, INVERSE)


@pytest.mark.parametrize("form", Saving.declared("format")[0].choices)
@pytest.mark.parametrize("release", ["1.0.0", "1.1.0", "1.2.0"])
def test_files_of_every_release_load_exactly(release, form):
    depth = load_depth(DATA / f"{release}_{form}.{form[:3]}", "depth", "near is black")
    assert np.array_equal(
        torch.cat([depth.values.flatten(), depth.quantiles]), np.load(DATA / f"{release}_loaded.npz")[form]
    )


def fits(size, image):
    try:
        DepthMap(torch.empty(size[::-1], device="meta"), torch.empty(0)).check_image(Size(*image[::-1]))
    except DepthBoostError:
        return False
    return True


@given(st.integers(400, 6000), st.floats(1, 2.4), st.sampled_from([(384, 32), (518, 14), (512, 64), (768, 8), (99, 1)]))
def test_a_networks_rounding_of_sides_is_allowed(height, shape, network):
    short, multiple = network
    size, image = (round(short * shape / multiple) * multiple, short), (round(height * shape), height)
    assert fits(size, image) and fits(size[::-1], image[::-1])


@pytest.mark.parametrize("height", [120, 128, 256, 384, 448, 512, 1024, 3000])
def test_a_map_of_another_shape_is_refused(height):
    for shape, image in ((5 / 4, (4000, 3000)), (4 / 3, (1280, 1024)), (3 / 2, (1920, 1200)), (3 / 2, (160, 120))):
        assert not fits((round(height * shape), height), image)
    assert not fits((1920, 1080), (1998, 1080)) and not fits((1000, 770), (4000, 3000))
