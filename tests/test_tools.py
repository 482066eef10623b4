"""Repairing a map and making a relief of it, in Python and the command."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from imagecodecs import png_decode
from PIL import Image
from scipy.ndimage import gaussian_filter
from scipy.signal import find_peaks
from second_device import DEVICE, second_device
from skimage.data import grass
from standins import furry_ball
from strokes import rough_stroke, selected

from depth_boost import DepthBoostError, depth_from_image, edit_depth, load_depth, save_depth, to_height, to_normals
from depth_boost.boost_core.clips import share_range
from depth_boost.boost_core.options import Edit
from depth_boost.cli.main import main
from depth_boost.jobs.tools import edit_maps

ROWS, COLUMNS = np.indices((120, 160), np.float32)
ACTIONS = Edit.declared("action")[0].choices
SLOPE = 3 + ROWS / 60 + COLUMNS / 400
DISC = np.hypot(ROWS - 60, COLUMNS - 70) < 30
PHOTO = np.where(DISC[..., None], (200, 90, 40), (60, 110, 160)).astype(np.uint8)
ROUGH = np.hypot(ROWS - 62, COLUMNS - 72) < 31


@pytest.mark.parametrize("action", ACTIONS)
def test_an_edit_changes_nothing_outside_its_mask_nor_its_input(action):
    bumpy = SLOPE + np.sin(ROWS) / 20
    given_map = bumpy.copy()
    edited = edit_depth(given_map, DISC, action)
    assert np.array_equal(edited[~DISC], bumpy[~DISC]) and np.abs(edited - bumpy)[DISC].mean() > 0.02
    assert np.array_equal(given_map, bumpy) and np.array_equal(edit_depth(bumpy, 0 * DISC, action, image=PHOTO), bumpy)


def test_each_action_gives_its_depth_and_a_grey_mask_a_share_of_it():
    assert np.allclose(edit_depth(SLOPE, DISC)[DISC], SLOPE.min())
    assert np.allclose(edit_depth(SLOPE, DISC, "match point", point=(1, 0.5))[DISC], SLOPE[60, -1], atol=0.02)
    assert np.allclose((edit_depth(SLOPE, DISC, "offset", offset=-0.5) - SLOPE)[DISC], -np.ptp(SLOPE) / 2, rtol=0.03)
    for photo in (None, PHOTO):
        half = edit_depth(SLOPE, DISC * 0.5, image=photo)
        assert half[60, 70] == pytest.approx((SLOPE[60, 70] + SLOPE.min()) / 2, abs=0.01)


def test_smoothing_removes_bumps_but_keeps_the_slope_and_takes_nothing_from_outside():
    clean = SLOPE + 5 * DISC
    smoothed = edit_depth(clean + DISC * np.sin(ROWS) * np.sin(COLUMNS) / 5, DISC, "smooth", radius=6)
    assert np.abs(smoothed - clean).max() < 0.025


def test_edits_chain_and_the_range_follows():
    blob = depth_from_image(SLOPE + 9 * DISC)
    repaired = edit_depth(edit_depth(blob, DISC), DISC, "offset", offset=0.5)
    assert repaired.range(0) == pytest.approx((SLOPE.min(), SLOPE.max()))
    assert repaired.values[60, 70] == pytest.approx(SLOPE.mean(), abs=0.05)


def test_known_distances_stay_known():
    metres = depth_from_image(SLOPE, "metric depth")
    assert metres.metric and edit_depth(metres, DISC).metric and edit_depth(metres, DISC, "offset").metric


def test_the_frames_of_a_shot_keep_one_range_and_other_maps_their_own():
    maps = [*share_range([depth_from_image(SLOPE), depth_from_image(SLOPE + DISC * 4)]), depth_from_image(2 * SLOPE)]
    first, second, other = edit_depth(maps, ROWS < 9, "offset")
    assert first.range() == second.range() != other.range()


@pytest.mark.parametrize("subject", [True, False])
def test_a_rough_stroke_snaps_to_fur_that_the_map_does_not_show(subject):
    fur, behind, alpha = furry_ball()
    photo, truth = np.float32(behind + alpha[..., None] * (fur - behind)).clip(0, 1), (alpha > 0.5) == subject
    stroke = rough_stroke(truth, seed=3, error=0.03)
    assert (selected(stroke, photo) != truth).sum() < 0.4 * (stroke != truth).sum()


@pytest.mark.parametrize("action", ["push to far", "offset"])
def test_a_snapped_edit_leaves_no_rim_where_the_map_is_a_pixel_fatter_than_the_photo(action):
    fatter = np.float32(np.hypot(ROWS - 60, COLUMNS - 70) < 31.5)
    assert np.abs(edit_depth(fatter, ROUGH, action, offset=-1, image=PHOTO)).max() < 0.05


def test_a_sky_takes_the_halo_that_the_map_has_around_a_thing():
    haloed = np.float32(np.hypot(ROWS - 60, COLUMNS - 70) < 38)
    repaired = edit_depth(haloed, ~ROUGH, image=PHOTO)
    assert ((repaired > 0.5) != DISC).sum() < 0.05 * ((haloed > 0.5) != DISC).sum()


def test_a_thing_of_the_same_colour_beside_the_stroke_is_left_if_it_lies_at_another_depth():
    beside = (abs(ROWS - 60) < 9) & (abs(COLUMNS - 36) < 2)
    photo = np.where(beside[..., None], PHOTO[60, 70], PHOTO)
    edited = edit_depth(np.float32(DISC), np.hypot(ROWS - 60, COLUMNS - 70) < 31, "offset", image=photo, snap=7)
    assert edited[beside].max() < 0.02 and edited[DISC].mean() > 1.09


@pytest.mark.parametrize("stroke", [ROUGH, abs(ROWS - 60) < 2, ROWS >= 0], ids=["dab", "thin line", "everything"])
def test_a_stroke_stays_as_painted_where_the_photo_is_plain(stroke):
    sky = np.random.default_rng(0).normal(0.6, 0.01, PHOTO.shape).astype(np.float32)
    assert (selected(stroke, sky) != stroke).sum() < 0.1 * stroke.sum()


def test_a_blob_in_a_plain_sky_is_removed_whole():
    blob = np.exp(-((np.hypot(ROWS - 62, COLUMNS - 72) / 13) ** 2))
    assert edit_depth(blob, ROUGH, image=0 * PHOTO + 150).max() < 0.02


@given(st.integers(1, 20), st.integers(1, 20), st.sampled_from(ACTIONS), st.integers(0, 1))
def test_any_size_and_a_flat_map_give_finite_results(height, width, action, contrast):
    random = np.random.default_rng(height)
    depth, photo = depth_from_image(contrast * random.random((height, width))), random.random((height, width, 3))
    mask = random.random((height, width))
    mask[0, 0] *= action != "fill"
    edited = edit_depth(depth, mask, action, image=photo if mask[0, 0] else None).values
    normals = to_normals(depth, wrap="x")
    assert edited.shape == normals.shape[:2] == (height, width) and edited.isfinite().all()
    assert torch.allclose((2 * normals - 1).norm(dim=2), torch.tensor(1.0), atol=1e-5)


@pytest.mark.parametrize("action", ACTIONS)
def test_an_edit_is_alike_on_another_device(action):
    maps = [depth_from_image(SLOPE + DISC)]
    arguments = maps, ROUGH, Edit(action), PHOTO
    with second_device() as usage:
        (found,) = edit_maps(*arguments, DEVICE)
    assert usage.launches and (found.values - edit_maps(*arguments)[0].values).abs().mean() < 1e-4


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"action": "far"}, "push to far"),
        ({"action": "match point", "point": (70, 60)}, "point_x between 0 and 1"),
        ({"snap": -1}, "snap"),
        ({"image": PHOTO[:, :50]}, "another image"),
    ],
)
def test_a_bad_edit_is_explained(options, words):
    with pytest.raises(DepthBoostError, match=words):
        edit_depth(SLOPE, DISC, **options)


def test_a_domes_normals_face_outwards_by_each_convention():
    dome = np.sqrt((1 - (np.hypot(ROWS - 60, COLUMNS - 70) / 50) ** 2).clip(0))
    open_gl, direct_x = (2 * to_normals(dome, name, compression=0) - 1 for name in ("OpenGL", "DirectX"))
    # The relief is 24 px high, so 30 px from the top of the dome it falls by 0.36 a pixel.
    lean, rise = np.array([0.36, 1]) / np.hypot(0.36, 1)
    expected = [[0, 0, 1], [0, lean, rise], [lean, 0, rise]]
    assert np.allclose(open_gl[[60, 30, 60], [70, 70, 100]], expected, atol=0.01)
    assert np.allclose(direct_x, open_gl * (1, -1, 1), atol=1e-6)
    assert np.allclose(to_normals(dome, strength=0), (0.5, 0.5, 1))


@pytest.mark.parametrize("scale", [1, 8])
def test_compression_shrinks_steps_and_keeps_detail_at_any_resolution(scale):
    rows, columns = np.indices((60 * scale, 100 * scale), np.float32) / scale
    depth = 0.01 * np.sin(rows / 2) + (columns >= 50)
    for compression, share in ((0, 1), (0.5, 0.1), (1, 0.01)):
        height = to_height(depth, compression)
        step = np.diff(height, axis=1).max()
        assert step / np.ptp(height[:, 0]) == pytest.approx(50 * share, rel=0.15)
        assert np.corrcoef(height[:, 0], depth[:, 0])[0, 1] > 0.999


def test_a_slope_stays_a_slope_and_units_do_not_matter():
    assert np.allclose(to_height(SLOPE), (SLOPE - SLOPE.min()) / np.ptp(SLOPE), atol=2e-3)
    assert np.allclose(to_height(SLOPE + DISC), to_height(50 * (SLOPE + DISC) - 7), atol=1e-3)


@pytest.mark.parametrize(("wrap", "shift"), [("x", (0, 85)), ("xy", (50, 85))])
def test_a_map_that_wraps_has_no_seam(wrap, shift):
    depth = DISC + np.sin(2 * np.pi * COLUMNS / 160) / 9
    shifted = to_normals(np.roll(depth, shift, (0, 1)), wrap=wrap)
    assert np.allclose(shifted, np.roll(to_normals(depth, wrap=wrap), shift, (0, 1)), atol=0.01)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_depth(SLOPE + DISC, "depth.exr")
    Image.fromarray(PHOTO).save("photo.png")
    Image.fromarray(ROUGH).save("mask.png")
    return tmp_path


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--push-to-far --snap 0", {"snap": 0}),
        ("--match-point 0 1", {"action": "match point", "point": (0, 1)}),
        ("--offset -0.2", {"action": "offset", "offset": -0.2}),
        ("--fill", {"action": "fill"}),
        ("--smooth 5", {"action": "smooth", "radius": 5}),
    ],
)
def test_the_edit_command_matches_python_and_replaces_nothing(folder, capsys, flags, options):
    command = f"edit depth.exr --mask mask.png --image photo.png -o new.exr {flags}".split()
    assert main(command) == 0
    expected = edit_depth(load_depth("depth.exr"), ROUGH, image=PHOTO, **options)
    assert torch.allclose(load_depth("new.exr").normalised(0), expected.normalised(0), atol=1e-5)
    assert main(command) == 1 and "new.exr" in capsys.readouterr().err


def test_the_normals_command_matches_python(folder, capsys):
    assert main(["normals", "depth.exr"]) == 1 and "--height" in capsys.readouterr().err
    flags = "--convention DirectX --strength 2 --compression 0.8"
    assert main(f"normals depth.exr -o normals.png --height height.png {flags}".split()) == 0
    normals, height = (png_decode((folder / f"{name}.png").read_bytes()) / 65535 for name in ("normals", "height"))
    assert np.allclose(normals, to_normals(SLOPE + DISC, "DirectX", strength=2, compression=0.8), atol=1e-3)
    assert np.allclose(height, to_height(SLOPE + DISC, 0.8), atol=1e-3)


def test_an_edit_knows_a_shots_frames_in_any_order_and_takes_no_stills_for_one():
    first, second = share_range([depth_from_image(SLOPE), depth_from_image(SLOPE + DISC)])
    still = depth_from_image(SLOPE)
    masks = np.stack([DISC, DISC, np.zeros_like(DISC), np.zeros_like(DISC)])
    edited = edit_depth([second, still, still, first], masks, "offset", offset=1)
    assert edited[0].range() == edited[3].range() and edited[0].shot == edited[3].shot
    assert edited[2].range() == still.range() != edited[1].range()


@pytest.mark.parametrize("place", [(60, 70), (0, 0), (119, 80)], ids=["middle", "corner", "border"])
@pytest.mark.parametrize("image", [None, PHOTO], ids=["as painted", "snapped"])
def test_fill_carries_a_tilted_plane_through_a_pit(place, image):
    distance = np.hypot(ROWS - place[0], COLUMNS - place[1])
    filled = edit_depth(SLOPE - (distance < 22), distance < 29, "fill", image=image)
    assert np.abs(filled - SLOPE).max() < 0.01 * np.ptp(SLOPE)


def test_fill_gives_each_stroke_its_own_surface_and_ignores_a_leg_that_crosses_the_rim():
    clean = np.where(COLUMNS < 100, SLOPE, 9 - ROWS / 100) + 4 * ((abs(COLUMNS - 50) < 5) & (ROWS < 42))
    mask = (np.hypot(ROWS - 62, COLUMNS - 50) < 20) | (np.hypot(ROWS - 30, COLUMNS - 130) < 15)
    assert np.abs(edit_depth(clean - mask, mask, "fill") - clean).max() < 0.01


def test_fill_meets_a_curved_surface_at_its_rim_and_takes_any_number_of_specks():
    dome = 1 - (np.hypot(ROWS - 60, COLUMNS - 70) / 110) ** 2
    specks = (ROWS % 9 == 4) & (COLUMNS % 9 == 4)
    assert np.abs(edit_depth(dome - specks, specks, "fill") - dome).max() < 0.01
    assert np.abs(np.diff(edit_depth(dome - DISC, DISC, "fill"))).max() < 1.2 * np.abs(np.diff(dome)).max()
    with pytest.raises(DepthBoostError, match="Paint less"):
        edit_depth(dome, ROWS >= 0, "fill")


@pytest.mark.parametrize("radius", [6, 14, 40])
def test_a_dab_on_foliage_stays_as_painted_and_reaches_its_target(radius):
    rows, columns = np.indices((512, 512), np.float32)
    dab = np.hypot(rows - 300, columns - 200) < radius
    change = edit_depth(rows, dab, "match point", point=(0, 0), image=np.dstack([grass()] * 3)) - rows
    assert (change / -rows.clip(1))[dab].mean() > 0.95 and (change < -30).sum() < 1.15 * dab.sum()


def test_an_eight_bit_map_has_the_normals_of_a_sixteen_bit_one():
    rows, columns = np.indices((400, 400))
    dome = np.exp(-((np.hypot(rows - 200, columns - 200) / 150) ** 2))
    coarse, fine = (2 * to_normals((dome * np.iinfo(each).max).astype(each)) - 1 for each in (np.uint8, np.uint16))
    assert np.degrees(np.arccos((coarse * fine).sum(2).clip(0, 1))).mean() < 0.5


@pytest.mark.parametrize("scale", [1, 5])
def test_flat_ground_stays_flat_around_a_tilted_cutout(scale):
    rows, columns = np.indices((120 * scale, 160 * scale), np.float32) / scale
    distance = np.hypot(rows - 60, columns - 70)
    height = to_height((distance < 40) * (columns - 25))
    assert np.ptp(height[distance > 41]) < 0.02 and height[distance < 39].min() > height[distance > 41].mean()


@pytest.mark.parametrize("sigma", [0.7, 2, 6])
@pytest.mark.parametrize("compression", [0.5, 1])
def test_a_soft_outline_is_one_ridge(sigma, compression):
    depth = gaussian_filter(np.float32(COLUMNS > 80), sigma) + np.sin(ROWS / 4) / 100
    slopes = np.diff(to_height(depth, compression)[60])
    assert len(find_peaks(slopes, prominence=0.1 * slopes.max())[0]) == 1
