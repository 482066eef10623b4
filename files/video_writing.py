"""Writing an MP4 with another video's size, timing and sound."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange

from .record import record_text
from .video import Video, VideoFrame
from .video_sound import Sound

# H.264's quality, of which less is better. Depth stays within about one level of 1,024 on slopes.
DEPTH_QUALITY, COLOUR_QUALITY = 4, 14
# Ten-bit video's black, white and no colour.
BLACK, WHITE, NEUTRAL = 64, 940, 512
# FFmpeg's numbers for a matrix: that of HD, and none.
BT709, RGB = 1, 0


def depth_tags(polarity: str, **fields: object) -> dict[str, str]:
    return record_text(format="mp4", polarity=polarity, **fields)


def write_depth_video(
    path: Path, source: Video, frames: Iterable[tuple[VideoFrame, np.ndarray]], tags: Mapping[str, str]
) -> None:
    """Ten-bit grey, from (H, W) in 0..1 for each of the source's frames. No colour curve is applied."""
    layout = _layout(source, deep=True)

    def picture(grey: np.ndarray) -> av.VideoFrame:
        frame = av.VideoFrame(source.width, source.height, layout)
        levels = (grey * (WHITE - BLACK) + (BLACK + 0.5), NEUTRAL, NEUTRAL)
        for plane, values in zip(frame.planes, levels, strict=True):
            np.frombuffer(plane, "<u2").reshape(plane.height, -1)[:, : plane.width] = values  # type: ignore[call-overload]
        return frame

    pictures = ((frame, picture(grey)) for frame, grey in frames)
    _write(path, source, pictures, layout, DEPTH_QUALITY, (BT709, BT709, BT709), tags)


def write_colour_video(
    path: Path, source: Video, frames: Iterable[tuple[VideoFrame, np.ndarray]], tags: Mapping[str, str]
) -> None:
    """From uint16 RGB for each of the source's frames, in its colour space. A deep source gives ten bits."""
    first = source.first
    layout = _layout(source, deep=first.format.components[0].bits > 8)
    was_rgb = first.format.is_rgb or first.format.has_palette or first.colorspace == RGB
    matrix = BT709 if was_rgb else first.colorspace

    def picture(pixels: np.ndarray) -> av.VideoFrame:
        frame = av.VideoFrame.from_ndarray(pixels, format="rgb48le")
        frame.colorspace = matrix
        return frame.reformat(format=layout, dst_color_range=ColorRange.MPEG)

    pictures = ((frame, picture(pixels)) for frame, pixels in frames)
    _write(path, source, pictures, layout, COLOUR_QUALITY, (matrix, source.primaries, source.transfer), tags)


def _layout(source: Video, deep: bool) -> str:
    """The usual half-size colour needs even sides."""
    return ("yuv444p" if source.width % 2 or source.height % 2 else "yuv420p") + "10le" * deep


def _write(
    path: Path,
    source: Video,
    pictures: Iterable[tuple[VideoFrame, av.VideoFrame]],
    layout: str,
    quality: int,
    colour_space: tuple[int, int, int],
    tags: Mapping[str, str],
) -> None:
    options = {"movflags": "use_metadata_tags+faststart", "video_track_timescale": str(source.time_base.denominator)}
    with av.open(str(path.absolute()), "w", "mp4", container_options=options) as output, source.opened() as original:
        output.metadata.update(tags)
        # With no B-frames, packets are in order, and a variable rate keeps each frame's length.
        stream = output.add_stream("libx264", source.rate, {"crf": str(quality), "preset": "veryfast", "bf": "0"})
        stream.width, stream.height, stream.pix_fmt = source.width, source.height, layout
        codec = stream.codec_context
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
