"""Real distances, from a file or a network to a file; phones' portraits; holes; and empty backgrounds."""

import sys
from dataclasses import replace

import cv2
import numpy as np
import OpenEXR
import pytest
import torch
from footage import panning, photo
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from portraits import HEIC, write_gdepth, write_heic
from second_device import DEVICE, second_device
from standins import SPEC, backend, look, scene

from depth_boost import (
    DepthBoostError,
    boost_maps,
    boost_video,
    depth_from_image,
    depth_of_field,
    edit_depth,
    load_depth,
    save_depth,
    to_grey,
    to_height,
    to_mask,
)
from depth_boost.boost_core.options import Edit, Saving
from depth_boost.cli.main import main
from depth_boost.files.photos.images import read_srgb

ROWS, COLUMNS = np.indices((180, 240), np.float32)
RADIUS = np.hypot(ROWS - 100, COLUMNS - 110)
SUBJECT = RADIUS < 50
METRES = np.where(SUBJECT, 1.2, 1 / (0.2 + ROWS / 1500)).astype(np.float32)
PHOTO = np.where(SUBJECT[..., None], 200, photo("coffee", (240, 180)) // 3).astype(np.uint8)
FORMATS = Saving.declared("format")[0].choices
METRIC = replace(SPEC, kind="metric depth")


def medians(depth):
    assert depth.metric and depth.values.min() > 0
    return [np.median(1 / depth.values.numpy()[where]) for where in (SUBJECT, ~SUBJECT)]


TRUE_MEDIANS = medians(depth_from_image(METRES, "metric depth"))


def distances(path):
    return OpenEXR.File(str(path)).channels()["Y"].pixels


@pytest.mark.parametrize("options", [{}, {"strength": 0.5}, {"clip": True}, {"wrap": "x"}], ids=str)
@pytest.mark.parametrize("form", FORMATS)
def test_a_small_metric_base_keeps_its_units_through_boosting_saving_and_loading(tmp_path, form, options):
    base = depth_from_image(METRES[1::4, 1::4], "metric depth")
    (boosted,) = boost_maps(PHOTO, backend(), "fast", base=base, **options)
    save_depth(boosted, path := tmp_path / f"depth.{form[:3]}", form)
    assert medians(load_depth(path)) == pytest.approx(TRUE_MEDIANS, rel=0.03)


def test_a_small_bases_stairs_give_way_to_the_photos_outline():
    base = depth_from_image(METRES[1::4, 1::4], "metric depth")
    given, boosted = (boost_maps(PHOTO, backend(), base=base, strength=each)[0].values.numpy() for each in (0, 1))
    assert ((boosted > 0.55) != SUBJECT).sum() < ((given > 0.55) != SUBJECT).sum() / 3


@pytest.mark.parametrize("action", Edit.declared("action")[0].choices)
def test_every_edit_keeps_the_units(action):
    edited = edit_depth(depth_from_image(METRES, "metric depth"), COLUMNS < 9, action, offset=-1)
    assert medians(edited) == pytest.approx(TRUE_MEDIANS, rel=0.02) and 1 / edited.values.min() <= 10.001


def fat_and_metric(crops):
    """In metres, with an outline that is fat in its own pixels."""
    return 1 / (0.2 + torch.nn.functional.max_pool2d(crops.mean(1, keepdim=True), 9, 1, 4))


@pytest.mark.parametrize("device", [torch.device("cpu"), DEVICE], ids=str)
def test_a_metric_networks_surfaces_stay_where_the_whole_view_put_them(device):
    plain = np.uint8(SUBJECT * 200).repeat(3).reshape(180, 240, 3) + np.uint8(ROWS % 7)[..., None]
    network = replace(backend(fat_and_metric, METRIC), device=device)
    with second_device():
        whole, boosted = (boost_maps(plain, network, preset)[0] for preset in ("single", "balanced"))
    assert medians(boosted) == pytest.approx(medians(whole), rel=0.02)


def test_a_cutouts_void_is_at_a_finite_distance():
    network = backend(lambda crops: 1 / (look(crops) - 0.99), METRIC)
    for strength in (0.5, 1):
        (depth,) = boost_maps(np.dstack([PHOTO, np.uint8(255 * (ROWS > 9))]), network, "fast", strength=strength)
        assert depth.metric and 0 < depth.values[0, 0] < depth.values[20:].min()


def test_a_video_of_distances_follows_the_network_as_the_camera_comes_nearer():
    scales = iter(np.linspace(8, 4, 30))
    maps = list(boost_video(panning(30, 4), backend(lambda crops: next(scales) / look(crops), METRIC), "single"))
    alone = [boost_maps(frame, backend(), "single")[0].values.median() for frame in panning(30, 4)]
    scales = np.array([each / depth.values.median() for each, depth in zip(alone, maps, strict=True)])
    assert all(depth.metric for depth in maps) and np.allclose(scales[5:-5], np.linspace(8, 4, 30)[5:-5], rtol=0.1)


def test_relative_depth_stays_relative_and_one_to_ten_can_be_asked_for(tmp_path):
    assert not boost_maps(PHOTO, backend(), "fast")[0].metric
    save_depth(depth_from_image(METRES, "metric depth"), tmp_path / "a.exr", near=1, far=10)
    assert (distances(tmp_path / "a.exr").min(), distances(tmp_path / "a.exr").max()) == pytest.approx((1, 10))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("form", ["RangeInverse", "RangeLinear"])
def test_gdepth_is_read_in_metres_and_turned_with_its_photo(tmp_path, form, orientation):
    shares = (METRES - 1) / 5 if form == "RangeLinear" else (1 - 1 / METRES) / (1 - 1 / 6)
    levels = np.uint8(255 * shares[::2, ::2] + 0.5)
    path = write_gdepth(tmp_path / "é.JPG", PHOTO, levels, orientation, Format=form, Near=1, Far=6)
    depth, is_subject = load_depth(path), read_srgb(path)[::2, ::2, 0] > 150
    assert depth.metric and ((depth.values.numpy() > 0.6) != is_subject).mean() < 0.01
    assert [1 / each for each in depth.range(0)] == pytest.approx([5, 1.2], rel=0.01)


def test_gdepth_may_have_sixteen_bits_other_units_or_no_range(tmp_path):
    levels = np.uint16(65535 * (METRES - 1) / 5)
    write_gdepth(path := tmp_path / "a.jpg", PHOTO, levels, Format="RangeLinear", Near=1000, Far=6000, Units="mm")
    assert np.allclose(1 / load_depth(path).values, METRES, rtol=1e-3)
    depth = load_depth(write_gdepth(path, PHOTO, levels))
    assert not depth.metric and depth.values[100, 110] > depth.values[0, 0]


def test_a_heics_depth_has_its_range_and_is_turned_with_its_photo(tmp_path):
    plain = load_depth(HEIC)
    assert not plain.metric and plain.values[200, 215] > 0.9 and plain.values[0, 0] < 0.1
    depth = load_depth(path := write_heic(tmp_path / "a.heic", (0.25, 1.5), turned=True))
    assert depth.metric and depth.size == read_srgb(path).shape[:2] == (480, 360)
    assert torch.allclose(depth.values, 0.25 + 1.25 * plain.values.rot90(), atol=1e-4)


def test_without_its_decoder_a_heic_names_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "pi_heif", None)
    with pytest.raises(DepthBoostError, match="pip install pi-heif"):
        load_depth(HEIC)


def test_a_folder_of_portraits_is_its_own_base_and_depth(tmp_path, tiny_model, capsys):
    (folder := tmp_path / "phone").mkdir()
    levels = np.uint8(255 * (METRES[::4, ::4] - 1) / 5 + 0.5)
    write_gdepth(folder / "a.jpg", PHOTO, levels, Format="RangeLinear", Near=1, Far=6)
    options = ["--model", str(tiny_model), "--preset", "fast", "--format", "exr-distance", "-o", str(tmp_path)]
    assert main(["run", str(folder), "--base", str(folder), *options]) == 0
    assert medians(load_depth(tmp_path / "a_depth.exr")) == pytest.approx(TRUE_MEDIANS, rel=0.05)
    Image.fromarray(PHOTO).save(folder / "b.jpg")
    assert main(["defocus", str(folder), "--depth", str(folder), "-o", str(tmp_path)]) == 1
    assert (tmp_path / "a_defocus.png").exists() and "has no depth for" in capsys.readouterr().err


def loaded(path, kind, holes):
    """The scene's inverse depth, from a file of this kind."""
    if kind == "metric depth":
        cv2.imwrite(str(path := path / "a.png"), np.uint16(1000 * METRES * ~holes))
        return 1000 * load_depth(path, kind).values.numpy()
    if kind == "transparent":
        Image.fromarray(np.uint8(np.dstack([255 / METRES * ~holes, 255 * ~holes]))).save(path := path / "a.png")
        return load_depth(path).values.numpy()
    np.save(path := path / "a.npy", np.where(holes, float(kind), 1 / METRES))
    return load_depth(path).values.numpy()


@pytest.mark.parametrize("kind", ["metric depth", "transparent", "nan", "inf"])
class TestHoles:
    def test_a_hole_takes_the_surface_around_it_slope_and_all(self, tmp_path, kind):
        holes = (RADIUS < 20) | (np.hypot(ROWS - 50, COLUMNS - 200) < 25) | ((ROWS > 170) & (abs(COLUMNS - 20) < 5))
        assert np.abs(loaded(tmp_path, kind, holes) - 1 / METRES).max() < 0.01

    def test_a_sensors_shadow_is_background_and_never_between(self, tmp_path, kind):
        holes = np.roll(SUBJECT, -5, 1) & ~SUBJECT
        errors = np.abs(loaded(tmp_path, kind, holes) - 1 / METRES)[holes]
        assert (errors < 0.02).mean() > 0.9 and not ((errors > 0.1) & (errors < 0.4)).any()

    def test_a_sky_stays_far_even_beside_the_subject(self, tmp_path, kind):
        holes = (ROWS < 90) & ~SUBJECT
        depth = loaded(tmp_path, kind, holes)
        assert (depth[holes] == depth[~holes].min()).all()


@given(st.integers(1, 12), st.integers(1, 12), st.floats(0, 1))
def test_filled_holes_lie_within_the_known_depths_which_stay(height, width, share):
    random = np.random.default_rng(height)
    metres = np.float32(1 + random.random((height, width, 1)))
    holes = random.random(metres.shape) < share
    holes[-1, -1] = False
    values = 1 / depth_from_image(metres * ~holes, "metric depth").values.numpy()[..., None]
    assert np.allclose(values[~holes], metres[~holes])
    assert metres[~holes].min() - 1e-5 < values.min() <= values.max() < metres[~holes].max() + 1e-5


@pytest.mark.parametrize("empty", [1e10, 65504])
@pytest.mark.parametrize("form", [None, *FORMATS])
def test_an_empty_background_leaves_the_range_to_its_object_but_stays_infinitely_far(tmp_path, empty, form):
    ball = np.where(SUBJECT, 40 + (RADIUS / 50) ** 2, empty).astype(np.float32)
    np.save(path := tmp_path / "z.npy", ball)
    depth = load_depth(path)
    if form:
        save_depth(boost_maps(PHOTO, backend(), "fast", base=depth)[0], path := tmp_path / f"a.{form[:3]}", form)
        depth = load_depth(path)
    for shown in (to_grey(depth).numpy(), to_height(depth).numpy()):
        assert np.ptp(shown[RADIUS < 48]) > 0.5 and shown[0, 0] < 0.05
    assert 0.2 < to_mask(depth, 0.5, 1)[SUBJECT].mean() < 0.8
    sharp = depth_of_field(scene(0, 180, 240)[0], depth, (0.46, 0.55), 3).in_focus
    assert sharp[RADIUS < 45].min() > 0.9 and sharp[0, 0] == 0
