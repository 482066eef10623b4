"""Depth of field on video: following, holding and pulling the focus, in Python and the command."""

import numpy as np
import pytest
from footage import read_video, tone_times, two_walls, wall_sharpness, write_video
from lenses import UNUSUAL_LENS, as_flags, as_keywords
from PIL import Image
from standins import correlation

from depth_boost import DepthBoostError, depth_from_clip, depth_of_field_video, save_depth_video
from depth_boost.boost_core.clips import FocusPuller
from depth_boost.boost_core.ops import Pictures
from depth_boost.boost_core.options import Following
from depth_boost.cli.main import main

FRAMES, DEPTHS = two_walls(20)
LEFT, RIGHT = (0.25, 0.5), (0.75, 0.5)


@pytest.fixture(autouse=True)
def walls(tmp_path, monkeypatch):
    """Two seconds, with sound."""
    monkeypatch.chdir(tmp_path)
    write_video("a.mp4", FRAMES, rate=10, sound="aac")
    save_depth_video(depth_from_clip(DEPTHS), "depth.mp4", "a.mp4")


def sharpness(path):
    return wall_sharpness(read_video(path)[0]) / wall_sharpness(FRAMES / 255)


@pytest.mark.parametrize(("first", "second"), [(LEFT, RIGHT), (1, 0), (LEFT, 0), (1, RIGHT)])
def test_a_pull_waits_eases_and_arrives(first, second):
    depth_of_field_video("a.mp4", "depth.mp4", "b.mp4", first, 3, pull_to=second, pull_start=0.5, pull_end=1.5, grain=0)
    left, right = sharpness("b.mp4").T
    assert left[:6].min() > 0.95 > 0.3 > right[:6].max() and right[15:].min() > 0.95 > 0.3 > left[15:].max()
    assert np.diff(left).max() < 0.02 and left[10] == pytest.approx(right[10], abs=0.05)
    assert tone_times("b.mp4") == pytest.approx(tone_times("a.mp4"), abs=0.001)


def test_a_pull_starts_and_ends_gently_and_may_be_a_jump():
    def focuses(**times):
        puller = FocusPuller(0.0, Following(pull_by="value", pull_to=1, **times))
        picture, depth = Pictures(FRAMES[0])[0], depth_from_clip(DEPTHS[0])[0]
        return np.array([puller.focus(picture, depth, float, index / 10, 0.1) for index in range(20)])

    speeds = np.diff(focuses(pull_start=0.5, pull_end=1.5))[5:15]
    assert speeds.sum() == pytest.approx(1) and max(speeds[0], speeds[-1]) < speeds.max() / 4
    assert focuses(pull_start=0.45, pull_end=0.45).tolist() == [0] * 5 + [1] * 15


def test_the_command_equals_python_in_every_setting():
    write_video("matte.mp4", np.uint8(255 * DEPTHS[..., None].repeat(3, 3)), rate=10)
    lens = UNUSUAL_LENS | {"cats_eye": 0}
    flags = as_flags(lens)
    flags += ["--focus-point", "0.25", "0.5", "--pull-point", "0.75", "0.5"]
    flags += ["--pull-start=0.2", "--pull-end=1.2", "--matte=matte.mp4"]
    assert main(["defocus", "a.mp4", "--depth", "depth.mp4", *flags]) == 0
    pull = {"pull_to": RIGHT, "pull_start": 0.2, "pull_end": 1.2}
    depth_of_field_video("a.mp4", "depth.mp4", "b.mp4", LEFT, matte="matte.mp4", **pull, **as_keywords(lens))
    assert np.array_equal(read_video("a_defocus.mp4")[0], read_video("b.mp4")[0])


def test_the_depth_may_be_maps_our_video_of_either_polarity_or_anothers():
    save_depth_video(depth_from_clip(DEPTHS), "black.mp4", "a.mp4", "near is black")
    write_video("theirs.mp4", np.uint8(255 - 255 * DEPTHS[..., None].repeat(3, 3)), rate=10)
    given = [
        (iter(depth_from_clip(DEPTHS)), "near is white"),
        ("black.mp4", "near is white"),
        ("theirs.mp4", "near is black"),
    ]
    for index, (depth, polarity) in enumerate(given):
        depth_of_field_video("a.mp4", depth, f"{index}.mp4", 1, 3, polarity=polarity, grain=0)
        left, right = sharpness(f"{index}.mp4").T
        assert left.min() > 0.95 and right.max() < 0.3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pull_to": 0, "pull_start": 5, "pull_end": 6}, "ends before the pull starts"),
        ({"pull_to": 0, "pull_start": 1.5}, "Set pull_end to 1.5 or later"),
        ({"pull_to": (0.5, 2)}, "Set pull_y between"),
        ({"depth": depth_from_clip(DEPTHS[:5])}, "more frames than there are maps"),
        ({"depth": DEPTHS}, "Expected DepthMaps"),
        ({"path": "depth.mp4"}, "never overwritten"),
    ],
)
def test_bad_input_is_explained_and_leaves_no_file(tmp_path, changes, message):
    with pytest.raises(DepthBoostError, match=message):
        depth_of_field_video(**{"video": "a.mp4", "depth": "depth.mp4", "path": "b.mp4"} | changes)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.mp4", "depth.mp4"]


def test_progress_counts_frames_and_can_cancel(tmp_path):
    def stop_at_the_third(count):
        counts.append(count)
        if count == 3:
            raise KeyboardInterrupt

    counts = []
    with pytest.raises(KeyboardInterrupt):
        depth_of_field_video("a.mp4", "depth.mp4", "b.mp4", progress=stop_at_the_third)
    assert counts == [1, 2, 3] and len(list(tmp_path.iterdir())) == 2


def test_a_photo_cannot_be_pulled(capsys):
    Image.fromarray(FRAMES[0]).save("a.png")
    assert main(["defocus", "a.png", "--pull-to", "0"]) == 1 and "needs a video" in capsys.readouterr().err


def test_each_frame_gets_grain_of_its_own():
    grainy = np.random.default_rng(0).normal(128, 6, (96, 128, 1)).repeat(3, 2).astype(np.uint8)
    write_video("grainy.mp4", [grainy] * 20, rate=10)
    depth_of_field_video("grainy.mp4", "depth.mp4", "b.mp4", 1, 5, grain=1)
    first, second = read_video("b.mp4")[0][:2, :, 80:]
    assert first.std() > 0.01 and correlation(first, second) < 0.5
