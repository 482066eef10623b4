"""What makes the lens pass for a real one: light, hair, mattes, grain and the shape of its bokeh."""

import cv2
import numpy as np
import pytest
import torch
from second_device import DEVICE, second_device
from standins import furry_ball, scene

from depth_boost import Aperture, defocus, depth_of_field
from depth_boost.boost_core.options import Lens
from depth_boost.jobs.lens import blur_image

SIDE = 400
ROWS, COLUMNS = np.indices((SIDE, SIDE))
DISTANCE = np.hypot(ROWS - 200, COLUMNS - 200)
BEHIND = np.zeros((SIDE, SIDE), np.float32)


def photographed(light):
    return np.float32(np.clip(light, 0, 1) ** (1 / 2.2))


def disc_blur(light, radius):
    disc = cv2.resize(
        cv2.circle(np.zeros((8 * (2 * radius + 1),) * 2), (8 * radius + 4,) * 2, 8 * radius, 1, -1),
        None,
        fx=1 / 8,
        fy=1 / 8,
        interpolation=cv2.INTER_AREA,
    )
    return cv2.filter2D(light, -1, disc / disc.sum())


def decibels(found, truth, where):
    return -10 * np.log10(np.square(found - truth)[where].mean())


def test_a_clipped_lamp_becomes_a_bright_disc_in_its_glows_colour():
    light = 0.005 + (60 * (DISTANCE < 4) + 1.2 * np.exp(-DISTANCE / 4))[..., None] * (1, 0.45, 0.1)
    truth = photographed(disc_blur(light, 25))[200, 215]
    found, plain = (defocus(photographed(light), BEHIND, 1, 25, highlight_recovery=each)[200, 215] for each in (1, 0))
    assert 2 * plain.mean() < found.mean() < truth.mean() and found[0] > 1.5 * found[2]


@pytest.mark.parametrize("gain", [0, 10])
@pytest.mark.parametrize("level", [0.5, 0.85, 0.97, 1])
def test_walls_and_skies_keep_their_brightness_whatever_the_gain(level, gain):
    image = np.float32(np.where((ROWS < 250)[..., None], level * np.array([0.9, 0.95, 1]), 0.1))
    found = defocus(image, BEHIND, 1, 12, highlight_gain=gain)
    assert np.allclose(found[:230], image[:230], atol=2e-3) and np.allclose(found[270:], image[270:], atol=2e-3)
    assert np.allclose(found, defocus(image, BEHIND, 1, 12), atol=0.02)


def test_white_paint_in_the_dark_is_no_lamp_and_linear_light_is_not_recovered():
    image = np.float32(np.dstack([DISTANCE < 4] * 3))
    assert defocus(image, BEHIND, 1, 25)[200, 200].max() < photographed(np.float32(5.5 * 16 / 625))
    linear = [defocus(image, BEHIND, 1, 25, True, highlight_recovery=each) for each in (0, 1)]
    assert np.array_equal(*linear)


@pytest.fixture(scope="module")
def portrait():
    """The photo, its alpha, what a lens focused on the fur would see, and the band around the outline."""
    fur, behind, alpha = furry_ball()
    layers = (behind**2.2, disc_blur(behind**2.2, 12))
    image, truth = (photographed(each + alpha[..., None] * (fur**2.2 - each)) for each in layers)
    return image, np.float32(alpha), truth, cv2.dilate(np.uint8(abs(alpha - 0.5) < 0.48), np.ones((9, 9))) > 0


def test_hair_stays_and_a_matte_keeps_all_of_it(portrait):
    image, alpha, truth, band = portrait
    found, given = (
        defocus(image, np.float32(alpha > 0.5), 1, 12, matte=each, highlight_recovery=0) for each in (None, alpha)
    )
    assert decibels(found, truth, band) > 30 and decibels(given, truth, band) > 40


def test_a_profiles_curve_decides_how_light_mixes_and_leaves_sharp_pixels_alone():
    image = np.uint8(np.dstack([COLUMNS % 2 * 200 + 20] * 3))
    lens = Lens(blur=1000 / max(image.shape), sharp_zone=0, highlight_recovery=0, grain=0)
    curve = tuple(np.linspace(0, 1, 1024) ** 1.8)
    found = blur_image(image, np.float32(ROWS < 100), 1, lens, curve=curve).defocused.image
    assert found[200:, 50:350].mean() == pytest.approx(((20**1.8 + 220**1.8) / 2) ** (1 / 1.8), abs=1)
    assert np.array_equal(found[:80], image[:80])


def test_a_matte_opens_the_gap_between_an_arm_and_the_body():
    body, gap = (abs(COLUMNS - 200) < 90) & (ROWS > 80), (abs(COLUMNS - 240) < 12) & (abs(ROWS - 250) < 70)
    image = np.float32(np.dstack([np.where(body & ~gap, 0.8, 0.2 + 0.3 * (ROWS // 3 % 2))] * 3))
    without, opened = (defocus(image, np.float32(body), 1, 15, matte=each) for each in (None, body & ~gap))
    assert opened[200:300, 235:245].std() < 0.02 and np.allclose(opened[body & ~gap], 0.8, atol=1e-3)
    assert np.array_equal(without, defocus(image, np.float32(body), 1, 15, matte=0 * body))


def test_one_setting_keeps_all_of_the_matte_sharp():
    image, subject = np.random.default_rng(0).random((SIDE, SIDE, 3), np.float32) / 2, DISTANCE < 120
    depth = np.float32(subject * (0.5 + COLUMNS / 800))
    soft, sharp = (
        depth_of_field(image, depth, (0.5, 0.5), 8, matte=subject, keep_matte_sharp=each) for each in (False, True)
    )
    assert np.allclose(sharp.image[subject], image[subject], atol=1e-4) and sharp.in_focus[subject].min() > 0.999
    assert soft.in_focus[subject].min() == 0 and sharp.in_focus[~subject].max() < 0.001


def test_a_subject_that_is_kept_sharp_is_not_veiled_when_the_focus_is_behind_it():
    fur, _, alpha = furry_ball()
    image = np.float32(0.1 + alpha[..., None] * (fur - 0.1))
    depth = np.float32(np.where(alpha > 0.5, 1, 0.4))
    found = defocus(image, depth, 0, 30, True, matte=alpha, keep_matte_sharp=True)
    assert decibels(found, image, abs(alpha - 0.5) < 0.48) > 38


def test_dense_neon_keeps_its_hue():
    tubes = np.float32((ROWS % 16 < 3) & (DISTANCE < 120))
    light = 0.01 + cv2.GaussianBlur(tubes, (0, 0), 1)[..., None] * (20, 1.5, 2.5)
    red, green, _ = defocus(photographed(light), BEHIND, 1, 25)[200, 200]
    assert red > 0.9 and green < 0.8 * red


@pytest.mark.parametrize("wrap", ["x", "xy"])
@pytest.mark.parametrize("focus", [0.1, 0.95])
def test_a_picture_that_wraps_has_no_seam(wrap, focus):
    image, depth = (np.pad(each, [(0, 300), (0, 420), (0, 0)][: each.ndim], "symmetric") for each in scene(0))
    shift = (160 * (wrap == "xy"), 208)
    moved = defocus(np.roll(image, shift, (0, 1)), np.roll(depth, shift, (0, 1)), focus, 16, wrap=wrap)
    difference = np.abs(moved - np.roll(defocus(image, depth, focus, 16, wrap=wrap), shift, (0, 1)).astype(int))
    assert difference[:, [0, -1]].mean() < 0.5 and difference[[0, -1]].mean() < 0.5


@pytest.mark.parametrize("coarseness", [0.1, 0.7])
def test_grain_comes_back_as_strong_as_it_was_and_no_stronger(coarseness):
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(SIDE, SIDE)), (0, 0), coarseness)
    image, depth = np.float32(np.dstack([0.4 + 0.015 * noise / noise.std()] * 3)), np.float32(COLUMNS < 100)

    def blurred(**options):
        return depth_of_field(image, depth, 1, 3, **{"grain": 1} | options).image

    assert 0.7 < blurred()[:, 130:].std() / 0.015 < 1.03 and np.array_equal(blurred()[:, :80], image[:, :80])
    assert blurred(grain=0)[:, 130:].std() < 0.002 < blurred(grain=0.5)[:, 130:].std() < 0.008
    assert depth_of_field(image, depth, 1, 3).image[:, 130:].std() > 0.008
    assert np.array_equal(blurred(seed=3), blurred(seed=3)) and not np.array_equal(blurred(seed=3), blurred(seed=4))


def test_a_clean_picture_gets_no_grain():
    image, depth = scene(0)
    found, bare = (depth_of_field(image, depth, grain=each).image.astype(int) for each in (1, 0))
    assert np.abs(found - bare).mean() < 0.1


def test_near_and_far_blur_each_scale_their_own_side():
    image, depth = scene(0)
    depth = np.float32(np.where(np.indices(depth.shape)[1] < 210, 1, -1))
    found = defocus(image, depth, 0, 8, near_blur=0, far_blur=2)
    assert np.array_equal(found[:, :200], image[:, :200])
    assert np.abs(found.astype(int) - defocus(image, 0 * depth, 1, 16))[:, 240:].max() <= 2


def bokeh(row, column, **shape):
    image = np.zeros((SIDE, SIDE, 3), np.float32)
    image[row, column] = 100
    return defocus(image, BEHIND, 1, 11, True, aperture=Aperture(**shape))[row - 15 :, column - 15 :, 0][:31, :31]


def test_cats_eye_squeezes_discs_towards_the_middle_and_keeps_their_light_and_place():
    middle, corner = bokeh(200, 200, cats_eye=1), bokeh(40, 40, cats_eye=1)
    assert np.abs(middle - bokeh(200, 200)).sum() < 12 and corner.sum() == pytest.approx(100, rel=0.03)
    radial, tangential = ((each.diagonal() > corner.max() / 2).sum() for each in (corner, corner[::-1]))
    assert radial < 0.7 * tangential and np.abs(corner - corner[::-1, ::-1]).sum() < 10


def test_the_rim_is_bright_or_soft():
    soft, even, bright = (disc[15, 25] / disc[15, 15] for disc in (bokeh(200, 200, rim=each) for each in (-1, 0, 1)))
    assert soft < 0.3 and even == pytest.approx(1, abs=0.02) and bright > 1.8


def test_too_few_blades_for_a_polygon_are_round():
    assert np.array_equal(bokeh(200, 200, blades=1), bokeh(200, 200))


@pytest.mark.parametrize("focus", np.linspace(0.4, 0.6, 9))
def test_an_outline_near_the_focus_has_no_zipper(focus):
    """From the sky down into a dark subject, brightness only falls. The depth's step has a tail, as estimates do."""
    below = ROWS[:120, :240] - 30 - COLUMNS[:120, :240] ** 2 / 900
    image = np.float32(np.dstack([1 - 0.75 * (below + 0.5).clip(0, 1)] * 3))
    depth = np.float32((0.49 + COLUMNS[:120, :240] / 6000) * (1 - np.exp(-2 * (below - 0.5).clip(0))))
    found = defocus(image, depth, focus, 31, sharp_zone=0.05)[..., 0]
    assert np.diff(found, axis=0).max() < 0.1


@pytest.mark.parametrize("options", [{"focus": 0.95}, {"focus": 0.1}, {"focus": 0.5, "aperture": Aperture(cats_eye=1)}])
def test_tiles_leave_no_seam(monkeypatch, options):
    image, depth = scene(0, 450, 630)
    whole = defocus(image, depth, scale=24, **options)
    monkeypatch.setattr("depth_boost.boost_core.lens.tiles.CPU_SIDE", 200)
    difference = np.abs(defocus(image, depth, scale=24, **options) - whole.astype(int))
    assert difference.max() <= 3 and (difference > 1).mean() < 0.001


def test_tiles_shrink_when_the_device_runs_out_of_memory(monkeypatch):
    monkeypatch.setattr("depth_boost.boost_core.layers.layering.SAMPLE_PIXELS", 30_000)
    image, depth = scene(0, 600, 840)
    with second_device(limit=100e6) as usage:
        found = defocus(torch.from_numpy(image).to(DEVICE), depth, 0.95, 20, matte=depth > 0.9).cpu().numpy()
    assert usage.refusals and np.abs(found - defocus(image, depth, 0.95, 20, matte=depth > 0.9).astype(int)).max() <= 3
