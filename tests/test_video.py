"""Video files, through Python and the command."""

import gc
import shutil
from fractions import Fraction
from types import SimpleNamespace

import av
import numpy as np
import pytest
import torch
from footage import FILM_RATE, as_bytes, panning, photo, read_video, tone_times, write_video
from PIL import Image
from standins import backend, correlation, look

from depth_boost import DepthBoostError, DepthMap, boost_maps, boost_video, load_depth, save_depth_video, to_grey
from depth_boost.cli.booster import Booster
from depth_boost.cli.main import main
from depth_boost.files.video.reading import Video
from depth_boost.jobs.networks import networks_of
from depth_boost.models.mergers import load_merger

FRAMES = np.concatenate([panning(5), [photo("astronaut")] * 2])


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs in an empty folder, on the stand-in network, whose `predict` can be replaced."""

    def run(*arguments):
        return main([*map(str, arguments), "--preset", "single"])

    run.predict = look
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Booster, "networks", networks_of(backend(lambda crops: run.predict(crops)), load_merger()))
    monkeypatch.setattr(Booster, "identity", "stand-in")
    return run


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def greys(maps):
    return np.stack([to_grey(depth) for depth in maps])


def flat_maps(count, shape=(96, 128)):
    return [DepthMap.of(torch.zeros(shape))] * count


@pytest.mark.parametrize("kind", [np.asarray, iter], ids=["an array", "a generator"])
def test_the_iterator_equals_a_batch(kind, tmp_path):
    frames = np.concatenate([FRAMES, np.full_like(FRAMES[..., :1], 255)], 3)[2:6]
    frames[1:3, :20, :20, 3] = 0
    calls = []
    options = {"strength": 0.6, "progress": lambda *counts: calls.append(counts)}
    found = greys(boost_video(kind(frames), backend(), "fast", work_folder=tmp_path, **options))
    assert calls[-1] == (len(calls), len(calls)) and not names(tmp_path)
    assert np.abs(found - greys(boost_maps(frames, backend(), "fast", clip=True, **options))).max() < 1e-4


def test_memory_does_not_grow_with_length():
    class Pan:
        def __init__(self, count):
            self.wide = photo("coffee", (128 + count, 96))

        def __iter__(self):
            return (self.wide[:, start:][:, :128] for start in range(self.wide.shape[1] - 128))

    def held(count):
        sizes = []

        def measure(done, total):
            if done == total:
                tensors = (
                    each for each in gc.get_objects() if type(each) is torch.Tensor and torch._C._has_storage(each)
                )
                sizes.append(sum({each.data_ptr(): each.nbytes for each in tensors}.values()))

        for number, _ in enumerate(boost_video(Pan(count), backend(), "single", progress=measure), 1):
            measure(number, count)
        return np.array(sizes)

    # One frame's map is 49,152 bytes. Both clips are longer than the frames that steadying looks at together.
    assert (-held(30) + held(90)).max() < 60 * 49_152 / 5


@pytest.mark.parametrize(
    ("frames", "message"),
    [([], "no frames"), ([FRAMES[0], FRAMES[1, 1:]], "Frame 2 is 128x95"), ([FRAMES], "one at a time")],
)
def test_bad_frames_are_named(frames, message):
    with pytest.raises(DepthBoostError, match=message):
        list(boost_video(frames, backend(), "single"))


def test_a_shot_that_cannot_fit_on_the_disk_is_refused_before_the_network_runs(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=100_000))
    with pytest.raises(DepthBoostError, match="working space"):
        list(boost_video(FRAMES, backend(None), "single"))


@pytest.mark.parametrize(
    ("name", "rate", "size"),
    [("film.mp4", FILM_RATE, (128, 96)), ("Écran.MKV", FILM_RATE, (127, 95)), ("a.avi", Fraction(25), (128, 96))],
)
def test_a_depth_video_has_its_sources_size_count_and_rate(command, tmp_path, name, rate, size):
    source = write_video(tmp_path / name, FRAMES[:, : size[1], : size[0]], rate)
    assert command("run", name) == 0
    pixels, times, found = read_video(tmp_path / f"{source.stem}_depth.mp4")
    assert found == rate and times == [index / rate for index in range(len(FRAMES))]
    assert np.abs(pixels[..., 1] - greys(boost_video(source, backend(), "single"))).mean() < 0.003


def test_a_gentle_slope_shows_no_bands(tmp_path):
    source = write_video(tmp_path / "a.mp4", np.zeros((3, 64, 640, 3), np.uint8))
    slope = torch.linspace(0.4, 0.45, 640).expand(64, -1)
    save_depth_video([DepthMap(slope, torch.linspace(0, 1, 1001))] * 3, tmp_path / "b.mp4", source, "near is black")
    found = read_video(tmp_path / "b.mp4")[0][..., 1]
    # Eight bits would give 13 steps of 0.004.
    assert np.abs(np.diff(found)).max() < 0.0025 and np.abs(1 - found - slope.numpy()).max() < 0.004
    assert len(np.unique(found[-1, 30])) > 35


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rotated_video_comes_out_upright(command, tmp_path, turns):
    write_video(tmp_path / "phone.mov", np.rot90(FRAMES[:2], -turns, (1, 2)), rotation=90 * turns)
    assert command("run", "phone.mov") == 0
    with av.open("phone_depth.mp4") as container:
        frame = next(container.decode(video=0))
    assert not frame.rotation and correlation(frame.to_ndarray(format="rgb24")[..., 1], FRAMES[0].mean(2)) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_variable_rate_keeps_its_timing(tmp_path, seed):
    times = [0, *np.random.default_rng(seed).integers(8, 200, len(FRAMES) - 1).cumsum().tolist()]
    source = write_video(tmp_path / "a.mp4", FRAMES, 30, times)
    save_depth_video(flat_maps(len(FRAMES)), tmp_path / "b.mp4", source)
    assert read_video(tmp_path / "b.mp4")[1] == [Fraction(time, 1000) for time in times]


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "aac"), ("a.mov", "pcm_s16le"), ("a.mts", "mp2")])
def test_sound_is_kept_in_step(tmp_path, name, codec):
    source = write_video(tmp_path / name, panning(24), sound=codec)
    save_depth_video(flat_maps(24), tmp_path / "b.mp4", source)
    assert tone_times(tmp_path / "b.mp4") == pytest.approx([0.5, 1], abs=0.025)


def damaged(path, how):
    noise = np.random.default_rng(0).integers(0, 256, (48, 48, 64, 3), np.uint8)
    content = write_video(path, noise, **({"movflags": "faststart"} if how == "cut short" else {})).read_bytes()
    middle = len(content) // 2
    broken = {"empty": b"", "scrambled": content[:middle] + bytes(9000) + content[middle + 9000 :]}
    path.write_bytes(broken.get(how, content[:middle]))


@pytest.mark.parametrize(
    ("name", "how"),
    [("a.mp4", "empty"), ("a.mp4", "no index"), ("a.mp4", "cut short"), ("a.mkv", "cut"), ("a.mp4", "scrambled")],
)
def test_a_damaged_file_is_refused_before_the_network_runs(command, tmp_path, capsys, name, how):
    damaged(tmp_path / name, how)
    command.predict = None
    assert command("run", name) == 1 and names(tmp_path) == [name]
    message = capsys.readouterr().err
    assert name in message and "Copy or export it again" in message


def test_a_playlist_in_disguise_opens_no_other_file(tmp_path):
    write_video(tmp_path / "private.mp4", FRAMES)
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(DepthBoostError, match="cannot be opened"):
        Video(tmp_path / "list.mp4")


@pytest.mark.parametrize("arguments", [["run"], ["run", "--format", "png"], ["defocus"]], ids=" ".join)
def test_cancelling_leaves_nothing_and_a_finished_run_is_not_repeated(command, tmp_path, arguments):
    write_video(tmp_path / "a.mp4", FRAMES)
    passes = iter(range(len(FRAMES) - 1, -1, -1))

    def interrupted(crops):
        # By the last frame, the first shot has been written.
        if not next(passes):
            raise KeyboardInterrupt
        return look(crops)

    command.predict = interrupted
    assert command(*arguments, "a.mp4") == 130 and names(tmp_path) == ["a.mp4"]
    for command.predict in (look, None):
        assert command(*arguments, "a.mp4") == 0 and len(names(tmp_path)) == 2


def test_no_other_file_is_replaced(command, tmp_path):
    write_video(tmp_path / "a.mp4", FRAMES[:2])
    (tmp_path / "a_depth.mp4").write_text("mine")
    assert command("run", "a.mp4") == command("run", "a.mp4", "--strength", 0.5) == 0
    assert names(tmp_path) == ["a.mp4", "a_depth.mp4", "a_mp4_2_depth.mp4", "a_mp4_depth.mp4"]
    assert (tmp_path / "a_depth.mp4").read_text() == "mine"


@pytest.mark.parametrize("form", ["png", "exr"])
def test_numbered_frames_load_with_their_shots_range(command, tmp_path, form):
    source = write_video(tmp_path / "a.mp4", FRAMES)
    assert command("run", "a.mp4", "--format", form) == 0
    assert names(tmp_path / "a_depth") == [f"a_depth_{number:06}.{form}" for number in range(1, 8)]
    found = greys(map(load_depth, sorted((tmp_path / "a_depth").iterdir())))
    assert np.abs(found - greys(boost_video(source, backend(), "single"))).max() < 1e-4


def test_with_clip_a_folder_is_one_in_the_order_of_its_numbers(command, tmp_path):
    (tmp_path / "in").mkdir()
    for number, frame in enumerate(FRAMES, 7):
        Image.fromarray(frame).save(tmp_path / "in" / f"f{number}.png")
    write_video(tmp_path / "in" / "live.mov", FRAMES[:2])
    assert command("run", "in", "-o", "alone") == 0 and len(names(tmp_path / "alone")) == 7
    assert command("run", "in", "--clip", "-o", "out") == 0 and (tmp_path / "out" / "live_depth.mp4").exists()
    found = greys(load_depth(tmp_path / "out" / f"f{number}_depth.png") for number in range(7, 14))
    assert np.abs(found - greys(boost_maps(FRAMES, backend(), "single", clip=True))).mean() < 2e-5
    command.predict = None
    assert command("run", "in", "--clip", "-o", "out") == 0


def detail(pixels):
    return np.abs(np.diff(pixels, axis=1)).mean()


@pytest.mark.parametrize("deep", [False, True], ids=["8 bits", "10 bits"])
def test_defocus_keeps_the_sound_the_depth_and_the_colours(command, tmp_path, deep):
    source = write_video(tmp_path / "a.mov", panning(16), sound="aac", deep=deep)
    save_depth_video(flat_maps(16), "flat.mp4", source)
    assert command("defocus", "a.mov", "--depth", "flat.mp4", "-o", "b.mp4") == 0
    before, after = (read_video(path) for path in (source, "b.mp4"))
    assert after[1:] == before[1:] and np.abs((after[0] - before[0]).mean((0, 1, 2))).max() < 0.004
    assert tone_times("b.mp4") == pytest.approx(tone_times(source), abs=0.001)
    assert Video(tmp_path / "b.mp4").first.format.components[0].bits == (10 if deep else 8)


@pytest.mark.parametrize(
    ("name", "codec", "layout", "tags"),
    [
        ("a.mov", "prores_ks", "yuv422p10le", {"colorspace": 1, "color_primaries": 1, "color_trc": 1}),
        ("a.mov", "libx265", "yuv420p10le", {"colorspace": 9, "color_primaries": 9, "color_trc": 18}),
        ("a.avi", "mjpeg", "yuvj422p", {}),
        ("a.webm", "libvpx-vp9", "yuv420p", {"color_range": 2}),
        ("a.mpg", "mpeg2video", "yuv420p", {"sample_aspect_ratio": Fraction(4, 3)}),
        ("a.mov", "png", "rgba", {}),
    ],
    ids=["ProRes", "HLG", "Motion JPEG", "full range", "anamorphic", "RGB"],
)
def test_other_codecs_keep_their_look(command, tmp_path, name, codec, layout, tags):
    with av.open(name, "w") as output:
        stream = output.add_stream(codec, 25, width=128, height=96, pix_fmt=layout, **tags)
        for pixels in FRAMES[:3]:
            output.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24").reformat(format=layout)))
        output.mux(stream.encode(None))
    assert command("defocus", name, "--blur", 0) == 0
    before, after = (read_video(path)[0] for path in (name, "a_defocus.mp4"))
    assert after.shape == before.shape and np.abs((after - before).mean((0, 1, 2))).max() < 0.004
    assert after.std() == pytest.approx(before.std(), rel=0.02)
    with av.open("a_defocus.mp4") as result:
        found = result.streams.video[0].codec_context
        assert all(getattr(found, tag) == value for tag, value in tags.items() if tag != "color_range")


def test_defocus_follows_a_subject_that_leaves_the_focus_point(command, tmp_path):
    texture = np.random.default_rng(0).uniform(0, 1, (48, 64, 1)).repeat(2, 0).repeat(2, 1)
    frames, depths = np.stack([40 + 60 * texture * [1, 1, 1]] * 12), torch.zeros(12, 96, 128)
    for index in range(12):
        window = slice(30, 66), slice(8 + 4 * index, 44 + 4 * index)
        frames[index][window], depths[index][window] = (120 + 100 * texture[:36, :36]) * [1, 0.6, 0.3], 1
    source = write_video(tmp_path / "a.mp4", as_bytes(frames))
    save_depth_video(map(DepthMap.of, depths), "depth.mp4", source, "near is black")
    assert (
        command("defocus", "a.mp4", "--depth", "depth.mp4", "--focus-point", 0.2, 0.5, "--blur", 4, "--grain", 0) == 0
    )
    before, after = (read_video(path)[0][-1] for path in (source, "a_defocus.mp4"))
    assert detail(after[36:60, 58:82]) > 0.9 * detail(before[36:60, 58:82])
    assert detail(after[:20]) < 0.3 * detail(before[:20])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "--preview"], "--preview is for single pictures"),
        (["run", "--hard-edges"], "Add --format"),
        (["defocus", "--depth", "short.mp4"], "more frames"),
        (["defocus", "--matte", "matte.png"], "must be a video"),
        (["defocus", "-o", "b.mov"], "must end in .mp4"),
        (["defocus", "--blur", "99"], "Set blur"),
    ],
)
def test_what_a_video_cannot_do_is_refused_at_once(command, tmp_path, capsys, arguments, message):
    for name, count in (("a.mp4", 3), ("short.mp4", 2)):
        write_video(tmp_path / name, FRAMES[:count])
    command.predict = None
    assert command(*arguments, "a.mp4") == 1 and message in capsys.readouterr().err and len(names(tmp_path)) == 2
