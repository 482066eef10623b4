"""Writing an MP4 with another video's size, timing and sound."""

import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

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
# SMPTE ST 2086 counts in these parts of a chromaticity, and of a nit.
CHROMATICITY_UNITS, LUMINANCE_UNITS = 50_000, 10_000


def write_depth_video(
    path: Path, source: Video, frames: Iterable[tuple[VideoFrame, np.ndarray]], tags: Mapping[str, str]
) -> None:
    """Ten-bit grey, from (H, W) in 0..1 for each of the source's frames. No colour curve is applied."""
    layout = _layout(source, deep=True)

    def picture(grey: np.ndarray) -> av.VideoFrame:
        frame = av.VideoFrame(source.width, source.height, layout)
        levels = (grey * (WHITE - BLACK) + (BLACK + 0.5), NEUTRAL, NEUTRAL)
        for plane, values in zip(frame.planes, levels, strict=True):
            np.frombuffer(plane, "<u2").reshape(plane.height, -1)[:, : plane.width] = values
        return frame

    pictures = ((frame, picture(grey)) for frame, grey in frames)
    _write(path, source, pictures, layout, {"crf": str(DEPTH_QUALITY)}, (BT709, BT709, BT709), tags)


def write_colour_video(
    path: Path, source: Video, frames: Iterable[tuple[VideoFrame, np.ndarray]], tags: Mapping[str, str]
) -> None:
    """From uint16 RGB or RGBA for each of the source's frames, in its colour space. A deep source gives ten bits."""
    first = source.first
    layout = _layout(source, deep=first.format.components[0].bits > 8)
    was_rgb = first.format.is_rgb or first.format.has_palette or first.colorspace == RGB
    matrix = BT709 if was_rgb else first.colorspace

    def picture(pixels: np.ndarray) -> av.VideoFrame:
        colour, alpha = split_alpha(pixels)
        if alpha.size:
            colour = (colour * with_type(alpha, np.float32)).round().astype(np.uint16)
        frame = av.VideoFrame.from_ndarray(colour, format="rgb48le")
        frame.colorspace = matrix
        return frame.reformat(format=layout, dst_color_range=ColorRange.MPEG)

    if next(iter(source)).has_alpha:
        notify(f"Transparency becomes black, since an MP4 cannot hold it. {source.name} has some.")
    pictures = ((frame, picture(pixels)) for frame, pixels in frames)
    encoding = {"crf": str(COLOUR_QUALITY), "x264-params": ":".join(_hdr_parameters(first))}
    _write(path, source, pictures, layout, encoding, (matrix, source.primaries, source.transfer), tags)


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


def _layout(source: Video, deep: bool) -> str:
    """The usual half-size colour needs even sides."""
    return ("yuv444p" if source.width % 2 or source.height % 2 else "yuv420p") + "10le" * deep


def _write(
    path: Path,
    source: Video,
    pictures: Iterable[tuple[VideoFrame, av.VideoFrame]],
    layout: str,
    encoding: Mapping[str, str],
    colour_space: tuple[int, int, int],
    tags: Mapping[str, str],
) -> None:
    options = {"movflags": "use_metadata_tags+faststart", "video_track_timescale": str(source.time_base.denominator)}
    with av.open(str(path.absolute()), "w", "mp4", container_options=options) as output, source.opened() as original:
        output.metadata.update(tags)
        # With no B-frames, packets are in order, and a variable rate keeps each frame's length.
        stream = output.add_stream("libx264", source.rate, {**encoding, "preset": "veryfast", "bf": "0"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = source.width, source.height, layout
        codec.time_base, codec.sample_aspect_ratio, codec.thread_type = source.time_base, source.pixel_shape, "AUTO"
        codec.colorspace, codec.color_primaries, codec.color_trc = colour_space
        codec.color_range = ColorRange.MPEG
        sound, durations = Sound(source, original, output), dict[int | None, int]()

        def encode(picture: av.VideoFrame | None) -> None:
            for packet in stream.encode(picture):
                packet.duration = durations.pop(packet.pts)
                output.mux(packet)

        tick = -1
        for frame, picture in pictures:
            # Rounding must not give two frames one time.
            tick = max(tick + 1, round(frame.time / source.time_base))
            picture.pts, picture.time_base = tick, source.time_base
            durations[picture.pts] = round(frame.duration / source.time_base)
            encode(picture)
            sound.write_until(frame.time)
        encode(None)
        sound.write_until(math.inf)
