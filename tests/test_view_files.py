"""Parallax and stereo from file to file: the commands, and video."""

import av
import commands
import numpy as np
import pytest
from commands import listing, put
from footage import FILM_RATE, panning, photo, read_video, tone_times, write_video
from imagecodecs import cms_profile
from PIL import Image
from standins import scene

from depth_boost import depth_from_clip, load_depth, parallax, save_depth, stereo, stereo_video
from depth_boost.boost_core.options import LAYOUTS

command = commands.command
IMAGE, DEPTH = scene(0, 120, 160)
SHORT = ("--depth", "d.exr", "--seconds", 0.5, "--rate", 10)


@pytest.fixture
def given(command):
    put("é.png")
    save_depth(DEPTH, "d.exr")
    return command


def test_parallax_writes_pythons_frames_as_a_video_and_replaces_nothing(given):
    options = ("é.png", *SHORT, "--move", "circle", "--pivot-point", 0.2, 0.3, "-o", "out")
    assert given("parallax", *options)[0] == given("parallax", *options)[0] == 0 and listing() == ["é_parallax.mp4"]
    pixels, _, rate = read_video("out/é_parallax.mp4")
    expected = np.stack(list(parallax(IMAGE, DEPTH, (0.2, 0.3), "circle", seconds=0.5, rate=10)))
    assert rate == 10 and np.abs(pixels - expected / 255).mean() < 0.01
    given("parallax", *options, "--strength", 1)
    assert listing() == ["é_parallax.mp4", "é_parallax_2.mp4"]


def test_parallax_writes_frames_or_its_mask_and_takes_a_plate(given):
    assert given("parallax", "é.png", *SHORT, "--format", "png", "-o", "out")[0] == 0
    assert given("parallax", "é.png", *SHORT, "--uncovered", "-o", "out")[0] == 0
    assert listing() == [*(f"é_parallax/é_parallax_00000{number}.png" for number in range(1, 6)), "é_uncovered.png"]
    film = parallax(IMAGE, DEPTH, seconds=0.5, rate=10)
    assert np.array_equal(Image.open("out/é_parallax/é_parallax_000002.png"), list(film)[1])
    assert np.array_equal(np.array(Image.open("out/é_uncovered.png")) / 255, film.uncovered())
    Image.new("RGB", (80, 60), "red").save("plate.png")
    assert given("parallax", "é.png", *SHORT, "--plate", "plate.png", "-o", "red.mp4")[0] == 0
    assert np.ptp(read_video("red.mp4")[0], axis=3).max() > 0.3


def test_a_wide_gamut_photo_keeps_its_colours_in_a_video(given):
    profile = cms_profile("adobergb")
    Image.new("RGB", (160, 120), (100, 160, 80)).save("wide.png", icc_profile=profile)
    assert given("parallax", "wide.png", *SHORT, "-o", "a.mp4")[0] == 0
    assert read_video("a.mp4")[0].mean((0, 1, 2)) * 255 == pytest.approx((56, 161, 72), abs=5)


def test_without_depth_the_photo_is_boosted_but_only_once_all_is_checked(given, tiny_model):
    put("tall.png")
    Image.new("RGB", (60, 80)).save("plate.png")
    code, printed = given("stereo", "é.png", "--model", tiny_model, "--plate", "plate.png")
    assert code == 1 and "clean plate" in printed and "Running" not in printed
    assert given("stereo", "é.png", "tall.png", "--model", tiny_model, "--preset", "single", "-o", "out")[0] == 0
    assert listing() == ["tall_LRF_Full_SBS.png", "é_LRF_Full_SBS.png"]


@pytest.mark.parametrize(("layout", "ending"), LAYOUTS.items())
def test_stereo_names_its_layout_and_equals_python(given, layout, ending):
    assert given("stereo", "é.png", "--depth", "d.exr", "--layout", layout, "--pivot", 0, "--strength", 4)[0] == 0
    assert np.array_equal(Image.open(f"é{ending}.png"), stereo(IMAGE, load_depth("d.exr"), 0, 4, layout).image)


@pytest.mark.parametrize(
    ("layout", "width", "is_packed", "colour"),
    [
        ("side by side", 256, False, "yuv420p"),
        ("half side by side", 128, True, "yuv420p"),
        ("anaglyph", 128, False, "yuv444p"),
    ],
)
def test_a_stereo_video_keeps_its_timing_and_sound_and_is_tagged(given, tiny_model, layout, width, is_packed, colour):
    clip = write_video("a.mp4", panning(2).repeat(9, 0), sound="aac")
    assert given("stereo", clip, "--model", tiny_model, "--preset", "single", "--layout", layout)[0] == 0
    pixels, times, _ = read_video(path := f"a{LAYOUTS[layout]}.mp4")
    assert pixels.shape == (18, 96, width, 3) and times == [index / FILM_RATE for index in range(18)]
    assert tone_times(path) == pytest.approx(tone_times(clip), abs=0.03)
    with av.open(path) as container:
        frame = next(container.decode(video=0))
        assert frame.format.name == colour and (frame.side_data.get("STEREO3D") is not None) == is_packed
    code, printed = given("parallax", clip)
    assert code == 1 and "use `stereo`" in printed


def test_a_videos_screen_holds_within_a_shot_and_is_found_again_at_a_cut(tmp_path):
    frames = [photo("coffee")] * 3 + [photo("astronaut")] * 2
    depths = np.zeros((5, 96, 128), np.float32)
    depths[:, 30:70, 40:90] = np.float32([0.4, 0.7, 1, 1, 0.4])[:, None, None]
    stereo_video(write_video(tmp_path / "a.mp4", frames), depth_from_clip(depths), tmp_path / "b.mp4", (0.5, 0.5), 10)
    left, right = np.split(read_video(tmp_path / "b.mp4")[0][:, :20], 2, 2)
    apart = np.argmin([np.abs(np.roll(left, shift, 2) - right)[:, :, 20:-20].mean((1, 2, 3)) for shift in range(16)], 0)
    assert apart.tolist() == [5, 5, 5, 13, 13]
