"""Small clips, and video files of them."""

from fractions import Fraction

import av
import cv2
import numpy as np
from skimage import data

from depth_boost.files.video.reading import fraction

SIZE = (128, 96)
FILM_RATE = Fraction(24000, 1001)


def photo(name, size=SIZE):
    return cv2.resize(getattr(data, name)(), size, interpolation=cv2.INTER_AREA)


def as_bytes(values):
    return np.clip(np.round(values), 0, 255).astype(np.uint8)


def panning(count, step=2, size=SIZE):
    wide = photo("coffee", (size[0] + step * count, size[1]))
    return np.stack([wide[:, step * index :][:, : size[0]] for index in range(count)])


def two_walls(count):
    """Still frames of one texture, and their depth: near on the left, far on the right."""
    texture = np.random.default_rng(0).uniform(60, 200, (48, 64, 1)).repeat(2, 0).repeat(2, 1).repeat(3, 2)
    depth = np.float32(np.indices(texture.shape[:2])[1] < 64)
    return as_bytes([texture] * count), np.stack([depth] * count)


def wall_sharpness(frames):
    """(frames, 2): of the left wall and of the right."""
    detail = np.abs(np.diff(frames, axis=1))
    return np.stack([detail[:, :, columns].mean((1, 2, 3)) for columns in (slice(8, 48), slice(80, 120))], 1)


def write_video(path, frames, rate=FILM_RATE, times=None, sound=None, rotation=0, deep=False, **options):
    """times: in milliseconds. sound: the codec of a 440 Hz tone that starts half a second in."""
    with av.open(str(path), "w", options=options) as output:
        stream = output.add_stream("libx264", rate, {"crf": "8", "preset": "veryfast"})
        codec = stream.codec_context
        codec.height, codec.width = frames[0].shape[:2]
        codec.pix_fmt = ("yuv444p" if codec.height % 2 or codec.width % 2 else "yuv420p") + "10le" * deep
        codec.time_base = tick = Fraction(1, 1000) if times else 1 / Fraction(rate)
        if rotation:
            stream.set_display_rotation(rotation)
        track = output.add_stream(sound, 44100, layout="mono") if sound else None
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")
            frame.pts, frame.time_base = times[index] if times else index, tick
            output.mux(stream.encode(frame))
        output.mux(stream.encode(None))
        if track:
            seconds = np.arange(int(44100 * len(frames) / rate)) / 44100
            tone = av.AudioFrame.from_ndarray(
                np.float32([0.5 * np.sin(2 * np.pi * 440 * seconds) * (seconds > 0.5)]), format="flt", layout="mono"
            )
            tone.sample_rate, tone.pts = 44100, 0
            output.mux(track.encode(tone) + track.encode(None))
    return path


def read_video(path):
    """Its frames as RGB in 0..1, their times, and its mean rate."""
    with av.open(str(path)) as container:
        # As a player does, by the container's colour matrix, which ProRes frames need not repeat.
        matrix, frames = container.streams.video[0].codec_context.colorspace, list(container.decode(video=0))
        for frame in frames:
            frame.colorspace = matrix
        pixels = np.stack([frame.to_ndarray(format="gbrp16le") for frame in frames]) / 65535
        times = [frame.pts * fraction(frame.time_base) for frame in frames]
        return pixels, times, fraction(container.streams.video[0].average_rate)


def tone_times(path):
    """When its sound starts and ends, in seconds."""
    with av.open(str(path)) as container:
        loud = [
            frame.time + np.flatnonzero(np.abs(frame.to_ndarray()[0]) > 0.1) / frame.sample_rate
            for frame in container.decode(audio=0)
        ]
    return np.concatenate(loud)[[0, -1]]
