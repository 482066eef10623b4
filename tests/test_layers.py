"""A photo and its depth as two soft layers, and what the lens makes of them."""

import cv2
import numpy as np
import pytest
import torch
from lens import marks
from replay import picture, replayed
from standins import furry_ball, scene

from depth_boost import boost, defocus, depth_of_field
from depth_boost.boost_core.layers import Layering
from depth_boost.boost_core.layers.colours import ColourLines, far_light
from depth_boost.boost_core.ops import Box
from depth_boost.models.outline_network import find_outlines


def layered(light, depth, matte=None):
    """The layering, its box and light, and its layers."""
    light = torch.from_numpy(np.float32(light)).permute(2, 0, 1)[None].contiguous()
    depth, matte = (None if each is None else torch.from_numpy(np.float32(each))[None, None] for each in (depth, matte))
    layering = Layering(light, lambda pixels: pixels, depth, matte, find_outlines, light.device)
    box = Box(0, 0, *light.shape[2:])
    return layering, box, light, layering.layers(box, light)


def soft_depth(light, depth):
    layers = layered(light, depth)[3]
    return layers.far_depth.lerp(layers.near_depth, layers.alpha)[0, 0].numpy()


def fur_before(behind, grey=False):
    fur, _, alpha = furry_ball()
    light = behind + alpha[..., None] * (fur**2.2 - behind)
    return light.mean(2, keepdims=True).repeat(3, 2) if grey else light, alpha


@pytest.mark.parametrize(("grey", "softness", "share"), [(False, 0.01, 0.4), (False, 4, 0.8), (True, 4, 1)])
def test_strands_are_found_around_a_hard_or_a_vague_outline_and_grey_does_no_harm(grey, softness, share):
    light, alpha = fur_before(np.array([0.01, 0.03, 0.06]), grey)
    guess = cv2.GaussianBlur(np.float32(alpha > 0.5), (0, 0), softness)
    assert np.abs(soft_depth(light, guess) - alpha).mean() < share * np.abs(guess - alpha).mean()


def test_twigs_of_the_furs_own_colour_do_not_pass_for_strands():
    twigs = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(420, 600)), (0, 0), 2) > 0.05
    noise = np.random.default_rng(1).random((420, 600, 1))
    light, alpha = fur_before(np.where(twigs[..., None], noise * (0.85, 0.55, 0.3) ** np.float64(2.2), 0.7))
    hard = np.float32(alpha > 0.5)
    assert np.abs(soft_depth(light, hard) - alpha).mean() < np.abs(hard - alpha).mean()


@pytest.mark.parametrize("seed", range(3))
def test_an_exact_outline_is_left_alone_even_between_two_of_the_same_texture(seed):
    depth = scene(seed)[1]
    light = cv2.GaussianBlur(np.random.default_rng(seed).random((*depth.shape, 3)), (0, 0), 1 + seed)
    assert np.mean(np.abs(soft_depth(light, depth) - depth) > 0.02) < 0.002


def test_each_side_gets_its_own_colour_and_the_far_one_carries_on_behind():
    alpha, (far, near) = furry_ball()[2], np.array([(0.1, 0.2, 0.6), (0.6, 0.3, 0.1)])
    layering, box, light, layers = layered(far + alpha[..., None] * (near - far), 0.2 + 0.6 * (alpha > 0.5), alpha)
    behind = layering.far_light(box, light, layers)[0].permute(1, 2, 0).numpy()
    assert np.abs(behind - (1 - alpha[..., None]) * far)[abs(alpha - 0.5) < 0.5].max() < 0.03
    colour, depth = (each[0].permute(1, 2, 0).numpy()[alpha > 0.5] for each in layering.hidden(box))
    assert np.abs(colour - far).max() < 0.05 and np.abs(depth - 0.2).max() < 0.06


@pytest.fixture(scope="module")
def portrait():
    photo = picture("face")
    depth = boost(photo, replayed("face"), "fast")
    return np.float32(photo) / 255, (depth - depth.min()) / np.ptp(depth)


def test_the_lens_draws_no_marks_on_a_portrait(portrait):
    photo, depth = portrait
    assert marks(photo, depth_of_field(photo, depth, (0.44, 0.25), 2, sharp_zone=0.2, grain=0).image) < 60


@pytest.mark.parametrize("focus", [0.1, 0.8])
@pytest.mark.parametrize("seed", range(2))
def test_a_small_change_in_the_photo_or_the_depth_makes_a_small_change(portrait, focus, seed):
    random = np.random.default_rng(seed)
    photo, depth = portrait
    other_photo, other_depth = (np.float32(each + random.uniform(-2e-4, 2e-4, each.shape)) for each in portrait)
    before = defocus(photo, depth, focus, 16)
    for changed in ((other_photo.clip(0, 1), depth), (photo, other_depth)):
        assert np.abs(defocus(*changed, focus, 16) - before).max() < 0.02


def test_glints_of_the_background_do_not_float_beside_fur():
    light, alpha = fur_before(np.array([0.01, 0.03, 0.06]))
    beside = (cv2.dilate(np.uint8(alpha > 0.5), np.ones((51, 51))) > 0) & (cv2.dilate(alpha, np.ones((7, 7))) < 0.02)
    glints = beside & (cv2.dilate(np.uint8(np.random.default_rng(0).random(alpha.shape) < 0.002), np.ones((2, 2))) > 0)
    photo = np.float32(np.where(glints[..., None], 0.9, light) ** (1 / 2.2))
    result = defocus(photo, np.float32(alpha > 0.5), 1, 12)
    standing_out = (result - cv2.medianBlur(result, 5))[glints].mean(1)
    assert glints.sum() > 50 and standing_out.mean() < 0.015 and standing_out.max() < 0.3


def test_the_far_side_is_never_brighter_than_the_photo_around_it():
    """The lens would take it for a highlight. Here the colour line is wrong, and would make it so."""
    light, alpha = torch.full((1, 3, 1, 1), 0.7), torch.full((1, 1, 1, 1), 0.5)
    lines = ColourLines(offset=light + 2, slope=torch.full_like(light, -4), ceiling=light + 0.1)
    assert (far_light(light, alpha, 0 * alpha, 2 * alpha, lines) / (1 - alpha)).max() <= 0.8 + 1e-6
