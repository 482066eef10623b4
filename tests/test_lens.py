import cv2
import numpy as np
import pytest
import torch
from standins import scene

from depth_boost import Aperture, DepthBoostError, defocus, depth_of_field

SIDE = 200


def lens(image, depth, focus=0.0, scale=10.0, **options):
    return defocus(image.astype(np.float32), depth.astype(np.float32), focus, scale, input_is_linear=True, **options)


def spot(radius, **options):
    image = np.zeros((SIDE, SIDE, 3))
    image[100, 100] = 500
    return lens(image, np.full((SIDE, SIDE), np.sign(radius)), scale=abs(radius), **options)[..., 0]


@pytest.fixture
def card():
    """A red square at inverse depth 1, over green at 0."""
    depth = np.zeros((SIDE, SIDE))
    depth[61:141, 61:141] = 1
    return np.dstack([depth, 1 - depth, 0 * depth]), depth


@pytest.mark.parametrize("radius", [-41, -9, 5.5, 17, 49])
def test_a_point_of_light_becomes_an_even_disc_with_its_energy(radius):
    disc, distance = spot(radius), np.hypot(*(np.indices((SIDE, SIDE)) - 100)) / abs(radius)
    assert disc.sum() == pytest.approx(500, rel=0.01)
    assert np.allclose(disc[distance < 0.7], 500 / (np.pi * radius**2), rtol=0.05)
    assert disc[distance > 1.35].max() < 1e-4


@pytest.mark.parametrize("scale", [4, 15, 40])
def test_a_sharp_subject_is_unchanged_and_does_not_bleed(card, scale):
    image, depth = card
    assert np.allclose(lens(image, depth, 1, scale), image, atol=1e-5)


@pytest.mark.parametrize("scale", [6, 20])
def test_a_blurred_foreground_spreads_evenly_over_a_sharp_background(card, scale):
    row = lens(*card, 0, scale)[100]
    position = np.clip((np.arange(100) + 0.5 - 61) / scale, -1, 1)
    covered = 0.5 + (position * np.sqrt(1 - position**2) + np.arcsin(position)) / np.pi
    assert np.allclose(row[:100, 0], covered, atol=0.03)
    assert np.allclose(row[:, 0] + row[:, 1], 1, atol=1e-4)


def test_a_slope_shows_no_rings():
    depth = np.linspace(-1, 1, 1200)[None].repeat(SIDE, 0)
    # Any symmetric blur leaves a ramp as it is, so whatever changes is an artefact of the slices.
    image = np.dstack([depth + 1, np.linspace(0, 1, SIDE)[:, None] + 0 * depth, 0 * depth + 0.5])
    assert np.abs(lens(image, depth, 0, 30) - image)[40:-40, 40:-40].max() < 0.004


def test_alpha_and_bright_values_survive_and_hidden_colour_does_not_leak(card):
    image, depth = card
    result = lens(np.dstack([image * 7, depth]), np.ones_like(depth))
    assert result[..., 3].sum() == pytest.approx(depth.sum(), rel=1e-3)
    assert np.allclose(result[result[..., 3] > 0.01][:, :3], (7, 0, 0), atol=1e-3)


def test_srgb_is_blurred_in_linear_light_and_integers_stay_integers():
    stripes = np.zeros((SIDE, SIDE, 3), np.uint8)
    stripes[:, ::2] = 255
    blurred = defocus(stripes, np.ones((SIDE, SIDE)), 0, 10, highlight_recovery=0)
    assert blurred.dtype == np.uint8 and abs(blurred[100, 90:110].mean() - 188) < 2


def test_the_aperture_shapes_the_bokeh():
    def extent(**shape):
        lit = spot(-11, aperture=Aperture(**shape))
        return tuple(int((lit > lit.max() / 2).any(axis).sum()) for axis in (1, 0))

    assert extent(anamorphic=2) == pytest.approx((22, 11), abs=1)
    assert extent(blades=4, rotation=45) == pytest.approx((15.5, 15.5), abs=1)
    assert extent(blades=4) == pytest.approx((21, 21), abs=1)


def test_highlight_gain_brightens_only_blurred_highlights():
    assert spot(9, highlight_gain=2).sum() == pytest.approx(1500, rel=0.01)
    image = np.random.default_rng(0).random((50, 50, 3), np.float32)
    assert np.array_equal(lens(image, np.zeros((50, 50)), highlight_gain=2), image)


def test_focus_by_value_point_and_mask_agree(card):
    image, depth = card
    results = [depth_of_field(image, depth, focus, 5) for focus in (1.0, (0.5, 0.5), depth > 0)]
    assert all(np.array_equal(result.image, results[0].image) for result in results)
    assert np.array_equal(results[0].in_focus, depth)
    assert depth_of_field(image, depth, 0.5, 5, sharp_zone=1).in_focus.min() == 1


def test_two_resolutions_look_alike():
    image, depth = scene(0, 600, 840)
    shrink = lambda values: cv2.resize(values, (280, 200), interpolation=cv2.INTER_AREA)  # noqa: E731
    large, small = (depth_of_field(*pair, 0.9, 3).image for pair in ((image, depth), (shrink(image), shrink(depth))))
    assert np.abs(shrink(large) - small.astype(float)).mean() < 0.4 * np.abs(shrink(image) - small.astype(float)).mean()


@pytest.mark.parametrize("seed", range(8))
def test_a_plain_colour_stays_plain_at_any_size_and_depth(seed):
    random = np.random.default_rng(seed)
    size = random.integers(1, 10 + 20 * seed, 2)
    depth = torch.from_numpy(random.random(size))
    result = defocus(torch.full((*size, 3), 0.4), depth, random.uniform(-0.5, 1.5), random.uniform(0, 50))
    assert torch.allclose(result, torch.tensor(0.4), atol=1e-4)


def test_working_in_strips_changes_nothing(monkeypatch):
    image, depth = scene(0)
    whole = lens(image / 255, depth, 0.5, 80)
    monkeypatch.setattr("depth_boost.boost_core.ops.strips.STRIP_VALUES", 20_000)
    assert np.allclose(lens(image / 255, depth, 0.5, 80), whole, atol=1e-5)


def test_bad_input_is_explained(card):
    image, depth = card
    for arguments, words in (
        ((depth[:100],), "another image"),
        ((depth * np.nan,), "NaN"),
        ((depth, depth * 0), "mask is empty"),
    ):
        with pytest.raises(DepthBoostError, match=words):
            depth_of_field(image, *arguments)
