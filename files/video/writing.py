"""Writing an MP4, with another video's timing and sound or from scratch."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.video.reformatter import ColorRange

from ...boost_core.notices import notify
from ..photos.photo import split_alpha, with_type
from .frames import VideoFrame
from .reading import Video
from .sound import Sound

# H.264's quality, of which less is better. Depth stays within about one level of 1,024 on slopes.
DEPTH_QUALITY, COLOUR_QUALITY = 4, 14
# Ten-bit video's black, white and no colour.
BLACK, WHITE, NEUTRAL = 64, 940, 512
# FFmpeg's numbers for a matrix: that of HD, and none.
BT709, RGB = 1, 0
SRGB_TRANSFER = 13
# SMPTE ST 2086 counts in these parts of a chromaticity, and of a nit.
CHROMATICITY_UNITS, LUMINANCE_UNITS = 50_000, 10_000


class Stream(NamedTuple):
    """How a video is encoded. colour_space: FFmpeg's numbers for its matrix, primaries and transfer."""

    options: Mapping[str, str]
    colour_space: tuple[int, int, int]
    rate: Fraction
    time_base: Fraction
    pixel_shape: Fraction = Fraction(1)


class Picture(NamedTuple):
    """time, duration: in seconds."""

    frame: av.VideoFrame
    time: Fraction
    duration: Fraction


def write_depth_video(
    path: Path, source: Video, frames: Iterable[tuple[VideoFrame, np.ndarray]], tags: Mapping[str, str]
) -> None:
    """Ten-bit grey, from (H, W) in 0..1 for each of the source's frames. No colour curve is applied."""

    def encoded(grey: np.ndarray) -> av.VideoFrame:
        frame = av.VideoFrame(source.width, source.height, _layout(grey.shape, deep=True))
        levels = (grey * (WHITE - BLACK) + (BLACK + 0.5), NEUTRAL, NEUTRAL)
        for plane, values in zip(frame.planes, levels, strict=True):
            np.frombuffer(plane, "<u2").reshape(plane.height, -1)[:, : plane.width] = values
        return frame

    pictures = (Picture(encoded(grey), frame.time, frame.duration) for frame, grey in frames)
    stream = Stream({"crf": str(DEPTH_QUALITY)}, (BT709,) * 3, source.rate, source.time_base, source.pixel_shape)
    _write(path, pictures, stream, tags, source)


def write_colour_video(
    path: Path,
    source: Video,
    frames: Iterable[tuple[VideoFrame, np.ndarray]],
    tags: Mapping[str, str],
    packing: int | None = None,
    full_colour: bool = False,
) -> None:
    """From uint16 RGB or RGBA for each of the source's frames, in its colour space. A deep source gives ten bits.

    packing: H.264's number for a stereo layout. full_colour: at the picture's own size, not the usual half.
    """
    first = source.first
    deep = first.format.components[0].bits > 8
    was_rgb = first.format.is_rgb or first.format.has_palette or first.colorspace == RGB
    matrix = BT709 if was_rgb else first.colorspace
    if next(iter(source)).has_alpha:
        notify(f"Transparency becomes black, since an MP4 cannot hold it. {source.name} has some.")
    pictures = (
        Picture(_in_yuv(pixels, matrix, _layout(pixels.shape, deep, full_colour)), frame.time, frame.duration)
        for frame, pixels in frames
    )
    parameters = [*_hdr_parameters(first), *([f"frame-packing={packing}"] if packing else [])]
    options = {"crf": str(COLOUR_QUALITY), "x264-params": ":".join(parameters)}
    colour_space = matrix, source.primaries, source.transfer
    _write(
        path, pictures, Stream(options, colour_space, source.rate, source.time_base, source.pixel_shape), tags, source
    )


def write_new_video(path: Path, frames: Iterable[np.ndarray], rate: float, tags: Mapping[str, str]) -> None:
    """From sRGB pictures of any type, (H, W, C), with no source and no sound."""
    exact = Fraction(rate).limit_denominator(1001)

    def pictures() -> Iterator[Picture]:
        for index, pixels in enumerate(frames):
            if not index and split_alpha(pixels)[1].size:
                notify("Transparency becomes black, since an MP4 cannot hold it. Frames keep it.")
            yield Picture(_in_yuv(pixels, BT709, _layout(pixels.shape, deep=False)), index / exact, 1 / exact)

    stream = Stream({"crf": str(COLOUR_QUALITY)}, (BT709, BT709, SRGB_TRANSFER), exact, Fraction(1, exact.numerator))
    _write(path, pictures(), stream, tags)


def _in_yuv(pixels: np.ndarray, matrix: int, layout: str) -> av.VideoFrame:
    colour, alpha = split_alpha(with_type(pixels, np.uint16))
    if alpha.size:
        colour = (colour * with_type(alpha, np.float32)).round().astype(np.uint16)
    frame = av.VideoFrame.from_ndarray(colour if colour.shape[2] == 3 else colour.repeat(3, 2), format="rgb48le")
    frame.colorspace = matrix
    return frame.reformat(format=layout, dst_color_range=ColorRange.MPEG)


def _hdr_parameters(frame: av.VideoFrame) -> Iterator[str]:
    """The mastering display and the brightest content, from FFmpeg's structures to x264's words."""
    if (display := frame.side_data.get("MASTERING_DISPLAY_METADATA")) is not None:
        ratios = np.frombuffer(bytes(display), np.int32, 20).reshape(10, 2)
        values = ratios[:, 0] / ratios[:, 1].clip(1)
        red, green, blue, white = (f"({x:.0f},{y:.0f})" for x, y in values[:8].reshape(4, 2) * CHROMATICITY_UNITS)
        least, most = values[8:] * LUMINANCE_UNITS
        if most > least:
            yield f"mastering-display=G{green}B{blue}R{red}WP{white}L({most:.0f},{least:.0f})"
    if (light := frame.side_data.get("CONTENT_LIGHT_LEVEL")) is not None:
        brightest, average = np.frombuffer(bytes(light), np.uint32, 2)
        yield f"cll={brightest},{average}"


def _layout(shape: tuple[int, ...], deep: bool, full_colour: bool = False) -> str:
    """The usual half-size colour needs even sides."""
    return ("yuv444p" if full_colour or shape[0] % 2 or shape[1] % 2 else "yuv420p") + "10le" * deep


def _write(
    path: Path, pictures: Iterator[Picture], stream: Stream, tags: Mapping[str, str], source: Video | None = None
) -> None:
    """The first picture gives the size. source: has the sound."""
    first = next(pictures)
    tick = stream.time_base
    options = {"movflags": "use_metadata_tags+faststart", "video_track_timescale": str(tick.denominator)}
    with ExitStack() as stack:
        output = stack.enter_context(av.open(str(path.absolute()), "w", "mp4", container_options=options))
        output.metadata.update(tags)
        # With no B-frames, packets are in order, and a variable rate keeps each frame's length.
        track = output.add_stream("libx264", stream.rate, {**stream.options, "preset": "veryfast", "bf": "0"})
        codec = track.codec_context
        codec.width, codec.height, codec.pix_fmt = first.frame.width, first.frame.height, first.frame.format.name
        codec.time_base, codec.sample_aspect_ratio, codec.thread_type = tick, stream.pixel_shape, "AUTO"
        codec.colorspace, codec.color_primaries, codec.color_trc = stream.colour_space
        codec.color_range = ColorRange.MPEG
        sound = Sound(source, stack.enter_context(source.opened()), output) if source else None
        durations: dict[int | None, int] = {}

        def encode(frame: av.VideoFrame | None, until: Fraction | float) -> None:
            for packet in track.encode(frame):
                packet.duration = durations.pop(packet.pts)
                output.mux(packet)
            if sound:
                sound.write_until(until)

        ticks = -1
        for frame, time, duration in chain([first], pictures):
            # Rounding must not give two frames one time.
            ticks = max(ticks + 1, round(time / tick))
            frame.pts, frame.time_base = ticks, tick
            durations[ticks] = round(duration / tick)
            encode(frame, time)
        encode(None, math.inf)
