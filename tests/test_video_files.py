"""Videos as cameras and editors really save them: mirrored, interlaced, transparent, in HDR, with many tracks."""

import struct
from itertools import product
from pathlib import Path

import av
import commands
import numpy as np
import pytest
import torch
from commands import listing, put
from footage import panning, read_video, write_video
from standins import backend

from depth_boost import DepthBoostError, DepthMap, boost_video, save_depth_video, to_grey
from depth_boost.files.photos.images import read_image
from depth_boost.files.photos.photo import Tags
from depth_boost.files.photos.png import encode_png
from depth_boost.files.video.reading import Video

command = commands.command
FRAMES = panning(4)
ONE = 1 << 16


def encode(path, frames, codec="libx264", layout="yuv420p", options=None, add_tracks=lambda output: (), **tags):
    with av.open(str(path), "w") as output:
        stream = output.add_stream(codec, 25, options, width=128, height=96, pix_fmt=layout, **tags)
        for track, sound in add_tracks(output):
            output.mux(track.encode(sound) + track.encode(None))
        for pixels in frames:
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24" if pixels.shape[2] == 3 else "rgba")
            output.mux(stream.encode(frame.reformat(format=layout)))
        output.mux(stream.encode(None))
    return Path(path)


@pytest.fixture
def unblurred(command):
    def run(path):
        code, run.text = command("defocus", path, "--preset", "single", "--blur", 0, "-o", "b.mp4")
        assert code == 0, run.text
        return "b.mp4"

    return run


@pytest.mark.parametrize(("swapped", "across", "down"), list(product([False, True], [ONE, -ONE], [ONE, -ONE])))
def test_every_display_matrix_is_shown_as_the_standard_says(tmp_path, swapped, across, down):
    path, identity = (
        write_video(tmp_path / "a.mp4", FRAMES[:1]),
        struct.pack(">9i", ONE, 0, 0, 0, ONE, 0, 0, 0, 1 << 30),
    )
    stored = next(iter(Video(path))).pixels()
    a, b, c, d = (0, down, across, 0) if swapped else (across, 0, 0, down)
    # The last is the track's.
    before, _, after = path.read_bytes().rpartition(identity)
    path.write_bytes(before + struct.pack(">9i", a, b, 0, c, d, 0, 0, 0, 1 << 30) + after)
    y, x = np.indices(stored.shape[:2])
    column, row = (a * x + c * y) // ONE, (b * x + d * y) // ONE
    assert np.array_equal(next(iter(Video(path))).pixels()[row - row.min(), column - column.min()], stored)


def test_tags_that_are_not_utf_8_do_not_matter(unblurred):
    with av.open(str(write_video(Path("plain.mkv"), FRAMES, sound="aac"))) as source, av.open("a.mkv", "w") as output:
        tracks = [output.add_stream_from_template(stream) for stream in source.streams]
        output.metadata["title"], tracks[1].metadata["language"] = "cafX", "frX"
        for packet in source.demux():
            if packet.dts is not None or packet.size:
                packet.stream = tracks[packet.stream_index]
                output.mux(packet)
    Path("a.mkv").write_bytes(Path("a.mkv").read_bytes().replace(b"cafX", b"caf\xe9").replace(b"frX", b"fr\xe9"))
    assert len(read_video(unblurred("a.mkv"))[1]) == len(FRAMES)


def tones(layout, count):
    """A second of sound, with a pitch of its own in each channel."""
    waves = 0.3 * np.sin(2 * np.pi * 500 * np.arange(1, count + 1)[:, None] * np.arange(48000) / 48000)
    sound = av.AudioFrame.from_ndarray(np.int16(waves.T * 32767).reshape(1, -1), format="s16", layout=layout)
    sound.sample_rate, sound.pts = 48000, 0
    return sound


@pytest.mark.parametrize(("layout", "count"), [("stereo", 2), ("quad", 4), ("5.1", 6), ("7.1", 8)])
def test_every_channel_keeps_its_sound(unblurred, layout, count):
    def tracks(output):
        return [(output.add_stream("pcm_s16le", 48000, layout=layout), tones(layout, count))]

    with av.open(unblurred(encode("a.mov", FRAMES, add_tracks=tracks))) as result:
        # Interleaved, since PyAV 17 crashes when it is asked for eight planes.
        to_floats = av.AudioResampler("flt")
        parts = [each.to_ndarray() for frame in result.decode(audio=0) for each in to_floats.resample(frame)]
    sound = np.hstack(parts).reshape(-1, count).T
    spectra = np.abs(np.fft.rfft(sound[:, 4800:28800])) / 12000
    assert (2 * spectra.argmax(1)).tolist() == [500 * (index + 1) for index in range(count)]
    assert spectra.max(1) == pytest.approx(0.3, abs=0.03)


def test_languages_and_the_default_track_are_kept(unblurred):
    def tracks(output):
        english, french = (output.add_stream(codec, 48000, layout="mono") for codec in ("aac", "flac"))
        english.metadata["language"], french.metadata["language"] = "eng", "fra"
        french.disposition = av.stream.Disposition.default
        return [(each, tones("mono", 1)) for each in (english, french)]

    with av.open(unblurred(encode("a.mkv", FRAMES, add_tracks=tracks))) as result:
        found = [(each.language, bool(each.disposition & each.disposition.default)) for each in result.streams.audio]
    assert found == [("eng", False), ("fra", True)]


def test_hdrs_mastering_display_and_light_levels_are_kept(unblurred):
    def stated(path):
        with av.open(str(path)) as container:
            frame = next(container.decode(video=0))
            return [bytes(frame.side_data[name]) for name in ("MASTERING_DISPLAY_METADATA", "CONTENT_LIGHT_LEVEL")]

    display = "master-display=G(13250,34500)B(7500,3000)R(34000,16000)WP(15635,16450)L(10000000,50):max-cll=1000,400"
    source = encode("a.mp4", FRAMES, "libx265", "yuv420p10le", {"x265-params": display}, colorspace=9, color_trc=16)
    assert stated(unblurred(source)) == stated(source)


# Black and the first value, in equal parts, give the second. In PQ they are 1,000 and 500 nits; in HLG, 1 and a half.
@pytest.mark.parametrize(("transfer", "bright", "mixed"), [(16, 0.7518, 0.6766), (18, 1, 0.8716)], ids=["PQ", "HLG"])
def test_hdr_video_and_photos_are_blurred_in_their_own_light(command, transfer, bright, mixed):
    stripes = np.broadcast_to(np.uint8(np.arange(128) // 2 % 2 * round(255 * bright))[:, None], (96, 128, 3)).copy()
    depth = np.uint8(np.broadcast_to(255 * (np.arange(96) < 8)[:, None, None], stripes.shape))
    lossless = {"qp": "0"}
    encode("a.mp4", [stripes], layout="yuv444p10le", options=lossless, color_trc=transfer)
    encode("d.mp4", [depth], options=lossless)
    Path("a.png").write_bytes(encode_png(stripes, {}, Tags(chunks={b"cICP": bytes([9, transfer, 0, 1])})))
    Path("d.png").write_bytes(encode_png(depth, {}))
    for suffix in ("mp4", "png"):
        assert command("defocus", f"a.{suffix}", "--depth", f"d.{suffix}", "--focus", 1, "--blur", 8)[0] == 0
    for found in (read_video("a_defocus.mp4")[0][0], read_image(Path("a_defocus.png")).pixels / 255):
        assert found[50:70, 40:80].mean() == pytest.approx(mixed, abs=0.006)


def test_interlaced_fields_become_whole_pictures_at_the_same_times(unblurred):
    fields = panning(12, 4)
    woven = np.where(np.arange(96)[:, None, None] % 2, fields[1::2], fields[::2])
    options = {"crf": "4", "flags": "+ildct+ilme", "x264-params": "tff=1"}
    source = encode("a.mp4", woven, layout="yuv444p", options=options)
    before, after = read_video(source), read_video(unblurred(source))

    def combing(pixels):
        return np.abs(np.diff(pixels[..., 1], 2, 1)).mean()

    assert after[1] == before[1] and combing(after[0]) < 1.1 * combing(fields / 255) < 0.5 * combing(before[0])


@pytest.mark.parametrize(
    ("name", "codec", "layout"), [("a.mov", "prores_ks", "yuva444p10le"), ("a.webm", "libvpx-vp9", "yuva420p")]
)
def test_transparent_pixels_are_farthest_and_their_colour_never_shows(command, name, codec, layout):
    frames = np.concatenate([FRAMES, np.full_like(FRAMES[..., :1], 255)], 3)
    frames[:, :, :64] = (0, 255, 0, 0)
    encode(name, frames, codec, layout)
    assert all(to_grey(depth)[:, :60].max() < 0.01 for depth in boost_video(name, backend(), "single"))
    code, text = command("defocus", name, "--preset", "single", "--blur", 4, "--focus", 0.5, "-o", "b.mp4")
    pixels = read_video("b.mp4")[0]
    assert code == 0 and "becomes black" in text and pixels[:, :, :54].max() < 0.03
    assert (pixels[..., 1] - pixels[..., 0])[:, :, :70].max() < 0.15 < pixels[:, :, 70:].mean()


@pytest.mark.parametrize(
    "tags",
    [*({"colorspace": each} for each in range(15)), *({"color_trc": each} for each in (4, 8, 9, 11, 17))],
    ids=str,
)
def test_any_colour_tag_is_read_or_refused_with_a_remedy(tmp_path, tags):
    source = encode(tmp_path / "a.mp4", FRAMES[:1], layout="yuv444p", **tags)
    try:
        assert all(frame.deep_pixels().shape == frame.pixels().shape for frame in Video(source))
    except DepthBoostError as error:
        assert tags.get("colorspace") in (3, 8, 10, 11, 12, 13, 14) and "Export it as Rec. 709" in str(error)


@pytest.mark.parametrize("name", ["run", "defocus"])
def test_a_bad_video_does_not_stop_the_photos_beside_it(command, name):
    Path("empty.mp4").touch(), Path("text.mov").write_bytes(b"caf\xe9" * 99)
    encode("ycgco.mp4", FRAMES, colorspace=8)
    code, text = command(name, "empty.mp4", "text.mov", "ycgco.mp4", "absent.mp4", put("a.png"), "-o", "out")
    assert code == 1 and "1 written, 0 already finished, 4 failed" in text and "Unexpected" not in text


def test_lost_frames_are_made_again_and_painted_ones_stay(command):
    arguments = ("run", write_video(Path("a.mp4"), FRAMES), "--format", "png", "--preset", "single")
    command(*arguments)
    first, second, third, last = paths = sorted(Path("a_depth").iterdir())
    whole = [path.read_bytes() for path in paths]
    first.unlink(), last.unlink(), second.write_bytes(whole[1][:-50])
    assert "1 written" in command(*arguments)[1] and [path.read_bytes() for path in paths] == whole
    painted = Path(put(third)).read_bytes()
    assert "1 already finished" in command(*arguments)[1] and third.read_bytes() == painted
    assert len(listing(".")) == 1 + len(paths)


def test_arrays_in_place_of_maps_are_told_what_to_pass(tmp_path):
    source = write_video(tmp_path / "a.mp4", FRAMES)
    for maps in (np.zeros((4, 96, 128)), [torch.zeros(96, 128)] * 4):
        with pytest.raises(DepthBoostError, match="depth_from_clip"):
            save_depth_video(maps, tmp_path / "b.mp4", source)
    save_depth_video([DepthMap.of(torch.zeros(96, 128))] * 4, tmp_path / "b.mp4", source)
