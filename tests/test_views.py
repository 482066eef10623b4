"""New views against drawn scenes with exact truth; stereo; and moves."""

import cv2
import numpy as np
import pytest
import torch
from footage import photo
from hypothesis import given
from hypothesis import strategies as st
from second_device import DEVICE, second_device
from standins import furry_ball, scene

from depth_boost import DepthBoostError, depth_from_clip, parallax, shift_view, stereo
from depth_boost.boost_core.layers import scene_of
from depth_boost.boost_core.ops import Size
from depth_boost.boost_core.options import LAYOUTS, Parallax
from depth_boost.boost_core.srgb import decode, encode
from depth_boost.boost_core.views import Pose, whole_camera
from depth_boost.jobs.views import BYTES_PER_PIXEL, SRGB
from depth_boost.models.devices import working_bytes
from depth_boost.models.outline_network import find_outlines

ROWS, COLUMNS = np.indices((200, 280), np.float32)
INSIDE = np.s_[16:-16, 16:-16]
WALL, CARD = (cv2.GaussianBlur(photo(name, (280, 200)), (0, 0), 1) / np.float32(255) for name in ("rocket", "coffee"))


def drawn(across=0.0, down=0.0, forward=0.0, pivot=0.0):
    """A round card at depth 1 before a wall at 0, through a pinhole. Also the card's alpha, and the wall alone."""

    def seen(picture, depth):
        x, y = (
            (place - middle) * (1 - forward * (depth - pivot)) - shift * (depth - pivot) + middle
            for place, middle, shift in ((COLUMNS, 139.5, across), (ROWS, 99.5, down))
        )
        return cv2.remap(picture, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT), np.hypot(x - 120, y - 90)

    (card, radius), (wall, _) = seen(CARD, 1), seen(WALL, 0)
    alpha = (50.5 - radius).clip(0, 1)
    return encode(decode(wall) + alpha[..., None] * (decode(card) - decode(wall))), alpha, wall


PHOTO, ALPHA, _ = drawn()
DEPTH = np.float32(ALPHA > 0.5)


def decibels(found, truth):
    return -10 * np.log10(np.mean((np.asarray(found) - truth) ** 2))


def view(pose, plate=None):
    camera = whole_camera(scene_of(PHOTO, DEPTH, None, SRGB, find_outlines), [pose], plate)
    return camera.image_of(camera.light(pose)).numpy(), camera.uncovered([pose]).numpy()


POSES = [Pose(0, 9.3), Pose(1, 0, -11.6), Pose(0.4, -7, 7), Pose(0, forward=0.15), Pose(0.6, forward=-0.12)]


@pytest.mark.parametrize("pose", POSES, ids=str)
def test_a_view_matches_the_drawn_truth_and_with_a_plate_even_where_it_is_uncovered(pose):
    whole, alpha, _ = drawn(pose.across, pose.down, pose.forward, pose.pivot)
    truth = whole[INSIDE]
    guessed, plated = (view(pose, plate)[0][INSIDE] for plate in (None, WALL))
    assert decibels(guessed, truth) > 33 and decibels(plated, truth) > 40
    # Away from the outline itself, no crack lets the wall through the card.
    off_outline = cv2.blur(alpha[INSIDE], (5, 5)).round(3) % 1 == 0
    assert np.abs(plated - truth)[off_outline].max() < 0.15


@pytest.mark.parametrize("pose", POSES[:3], ids=str)
def test_only_the_uncovered_part_of_a_plate_shows_and_the_mask_is_little_more(pose):
    whole, mask = view(pose, WALL)
    inpainted = np.where(mask[..., None] > 0, WALL, PHOTO)
    assert decibels(view(pose, inpainted)[0], whole) > 45 and 0 < mask.sum() < 0.45 * DEPTH.sum()
    assert not mask[90, 120]


def test_what_is_uncovered_sticks_to_the_background():
    near, far = (shift_view(PHOTO, DEPTH, 1, (-shift, 0)) for shift in (12, 20))
    uncovered = np.s_[70:110, 173:179]
    assert np.abs(near - np.roll(far, -8, 1))[uncovered].max() < 0.002 < np.abs(near - far)[uncovered].max()


def test_a_view_changes_smoothly_from_the_photo_and_from_frame_to_frame():
    views = np.stack([shift_view(PHOTO, DEPTH, 0, (shift, shift / 2)) for shift in np.arange(9) / 4])
    truths = np.stack([drawn(step / 4, step / 8)[0] for step in range(9)])
    assert np.abs(shift_view(PHOTO, DEPTH, 0, (1e-4, 0)) - PHOTO).max() < 0.01
    assert np.abs(np.diff(views, 2, 0)).mean() < 2 * np.abs(np.diff(truths, 2, 0)).mean()


def test_a_slope_is_sheared_and_never_torn():
    depth = ROWS / 199
    truth = cv2.remap(WALL, COLUMNS - 25 * (depth - 0.5), ROWS, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    assert decibels(shift_view(WALL, depth, 0.5, (25, 0)), truth) > 50


def test_fur_stays_whole_over_its_new_background():
    fur, behind, alpha = furry_ball()

    def over(background):
        return np.float32(encode(decode(background) + alpha[..., None] * (decode(fur.clip(0, 1)) - decode(background))))

    image, truth, hard = over(behind), over(np.roll(behind, 10, 1)), np.float32(alpha > 0.5)
    band = (alpha > 0.05) & (alpha < 0.95)
    cut_out = np.where(hard[..., None], image, np.roll(image, 10, 1))
    found, matted = (shift_view(image, hard, 1, (-10, 0), matte) for matte in (None, alpha))
    scores = [decibels(each[band], truth[band]) for each in (cut_out, found, matted)]
    assert scores[0] + 2 < scores[1] < scores[2] - 1


@given(st.integers(1, 12), st.integers(1, 12), st.integers(1, 4), st.sampled_from([np.uint8, np.uint16, np.float32]))
def test_any_picture_keeps_its_form_and_without_movement_its_values(height, width, channels, dtype):
    random = np.random.default_rng(height)
    image = (random.random((height, width, channels)) * (1 if dtype is np.float32 else 255)).astype(dtype)
    depth = random.random((height, width))
    moved = shift_view(image, depth, 0.3, (40, -2))
    assert moved.shape == image.shape and moved.dtype == dtype and np.isfinite(moved).all()
    assert np.array_equal(shift_view(image, depth, 0.3, (0, 0)), image)
    assert np.array_equal(shift_view(image, 0 * depth + 2, 2, (9, 9)), image)
    assert np.isfinite(stereo(image, depth, layout="anaglyph").image).all()
    if depth.size > 1:
        assert all(np.isfinite(frame).all() for frame in parallax(image, depth, None, "circle", 15, seconds=0.1))


def test_a_cutout_moves_with_its_alpha_and_hidden_colour_does_not_show():
    cutout = np.dstack([np.where(ALPHA[..., None] > 0, CARD, (0, 9, 0)), ALPHA]).astype(np.float32)
    moved = shift_view(cutout, DEPTH, 0, (8, 0))
    assert np.abs(moved[..., 3] - np.roll(ALPHA, 8, 1)).mean() < 0.002 and (moved[..., 1] * moved[..., 3]).max() < 1.1


def place_of_card(picture):
    return np.argwhere(picture[..., 0] > 0.5).mean(0)


RED_CARD = np.dstack([DEPTH, WALL[..., 1] / 2, WALL[..., 2] / 2])


def test_the_left_eye_sees_what_is_near_further_right_and_the_pivot_where_both_do():
    for pivot, apart in ((0, 14), ((0.9, 0.9), 14), ((0.43, 0.45), 0), (None, 0)):
        left, right = np.split(stereo(RED_CARD, DEPTH, pivot, 5).image, 2, 1)
        assert place_of_card(left) - place_of_card(right) == pytest.approx((0, apart), abs=0.2)


def test_each_layout_holds_the_same_two_eyes():
    made = {layout: stereo(PHOTO, DEPTH, layout=layout).image for layout in LAYOUTS}
    left, right = np.split(made["side by side"], 2, 1)
    assert np.array_equal(made["cross-eyed"], np.hstack([right, left]))
    for layout, both in (("half side by side", np.hstack([left, right])), ("top and bottom", np.vstack([left, right]))):
        assert decibels(made[layout], cv2.resize(both, (280, 200), interpolation=cv2.INTER_AREA)) > 38
    grey = PHOTO.mean(2)
    left, right = np.split(stereo(grey, DEPTH).image, 2, 1)
    red, green, _ = np.moveaxis(stereo(grey[..., None], DEPTH, layout="anaglyph").image, 2, 0)
    assert decibels(red, left) > decibels(red, right) + 10 and decibels(green, right) > decibels(green, left) + 5


def test_a_flat_map_or_no_strength_gives_the_photo_to_both_eyes():
    image = scene(0)[0]
    for depth, strength in ((np.ones((300, 420)), 3), (scene(0)[1], 0)):
        found = stereo(image, depth, strength=strength)
        assert np.abs(found.image - np.hstack([image, image]).astype(int)).max() <= 1 and not found.uncovered.any()


def test_the_screen_holds_through_a_shot_as_its_subject_comes_nearer():
    maps = depth_from_clip(np.stack([DEPTH * 0.5, DEPTH]))
    first, second = stereo(np.stack([PHOTO] * 2), maps, (0.43, 0.45), 5).image
    assert np.abs(first - second)[:25].max() < 1e-3


@pytest.mark.parametrize("move", Parallax.declared("move")[0].choices)
def test_a_move_keeps_its_pivot_still_and_is_cropped_just_enough(move):
    image = np.dstack([DEPTH, ROWS / 199, COLUMNS / 279])
    frames = np.stack(list(parallax(image, DEPTH, (0.43, 0.45), move, 8, seconds=1, rate=12)))
    assert len(frames) == 12 and frames.shape[1] % 2 == frames.shape[2] % 2 == 0
    assert frames.shape[2] / frames.shape[1] == pytest.approx(1.4, abs=0.02)
    assert np.ptp([place_of_card(frame) for frame in frames], axis=0).max() < 0.2
    # A mirrored border would turn these ramps back.
    assert (np.diff(frames[:, 0, :, 2]) > 0).all() and (np.diff(frames[:, :, 0, 1]) > 0).all()
    assert min(frames[:, 0, 0, 1].min() * 199, frames[:, 0, 0, 2].min() * 279) < 4.5
    steps = np.diff(frames[:, 0, 0, 2], append=frames[0, 0, 0, 2])
    if move == "dolly":
        assert abs(steps[0]) < abs(steps[5]) / 4 > abs(steps[-2])
    else:
        assert abs(steps[-1]) == pytest.approx(abs(steps[0]), rel=0.05)


def test_a_large_photo_gives_the_long_side_that_is_asked_for():
    (frame, _) = parallax(cv2.resize(PHOTO, (1400, 1000)), DEPTH, seconds=0.1, rate=1, long_side=560)
    assert frame.shape == (400, 560, 3)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: stereo(PHOTO, DEPTH, strength=11), "strength between 0 and 10"),
        (lambda: parallax(PHOTO, DEPTH, strength=16), "strength between 0 and 15"),
        (lambda: parallax(PHOTO, 0 * DEPTH), "flat"),
        (lambda: parallax(PHOTO, DEPTH.T), "another image"),
        (lambda: stereo(PHOTO, DEPTH, 2), "pivot between"),
        (lambda: stereo(PHOTO, DEPTH, plate=WALL[:100]), "clean plate"),
        (lambda: shift_view(PHOTO, DEPTH[1:], 0, (1, 0)), "as the image is"),
        (lambda: shift_view(PHOTO, DEPTH, 0, 3), "across, down"),
        (lambda: shift_view(PHOTO, DEPTH, 0, (np.nan, 0)), "shift"),
    ],
)
def test_what_cannot_be_done_is_explained(call, words):
    with pytest.raises(DepthBoostError, match=words):
        call()


@pytest.mark.parametrize("move", ["circle", "dolly"])
def test_a_further_frame_takes_few_launches_and_no_wait_and_is_the_cpus(move):
    image, depth = scene(0)
    with second_device() as usage:
        frames = iter(parallax(torch.from_numpy(image).to(DEVICE), depth, None, move, seconds=1, rate=3))
        next(frames)
        usage.launches = usage.waits = 0
        frame = next(frames)
        assert usage.launches <= 100 and usage.waits == 0
        frame = frame.cpu().numpy()
    expected = list(parallax(image, depth, None, move, seconds=1, rate=3))[1]
    assert np.abs(frame - expected.astype(int)).mean() < 0.05


def test_memory_at_24_megapixels_would_fit_an_8_gb_card():
    image, depth = scene(0, 1200, 1800)
    with second_device() as usage:
        stereo(torch.from_numpy(image).to(DEVICE) / 255, depth)
    assert usage.peak / depth.size < BYTES_PER_PIXEL and working_bytes(Size(4000, 6000), BYTES_PER_PIXEL) < 7e9
