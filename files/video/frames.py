"""From decoded frames to the pictures that a player shows: upright, in RGB, and deinterlaced."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain, count, groupby
from typing import NamedTuple

import av
import numpy as np
from av.filter import Graph

from ..photos.photo import plain, split_alpha, with_type


class Display(NamedTuple):
    """How a video's frames are shown. height, width: as they are stored. The flips come after the transposition."""

    height: int
    width: int
    transposed: bool = False
    flipped_axes: tuple[int, ...] = ()

    @staticmethod
    def of(first: av.VideoFrame) -> Display:
        """A recording may change its size as it goes, so the first frame decides."""
        matrix = first.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return Display(first.height, first.width)
        # Its rows say where a step across, and a step down, go on the screen.
        steps = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]
        across, down = steps.sum(0)
        flipped = tuple(axis for axis, direction in enumerate((down, across)) if direction < 0)
        return Display(first.height, first.width, bool(abs(steps[0, 1]) > abs(steps[0, 0])), flipped)

    def pixels(self, frame: av.VideoFrame, layout: str) -> np.ndarray:
        pixels = frame.to_ndarray(format=layout, width=self.width, height=self.height)
        return plain(np.flip(pixels.swapaxes(0, 1) if self.transposed else pixels, self.flipped_axes))


class VideoFrame(NamedTuple):
    """time, duration: in seconds. Its pixels are converted only when they are asked for."""

    decoded: av.VideoFrame
    time: Fraction
    duration: Fraction
    display: Display

    @property
    def has_alpha(self) -> bool:
        return any(part.is_alpha for part in self.decoded.format.components)

    def pixels(self) -> np.ndarray:
        """uint8 RGB, or RGBA if the video has alpha."""
        return self.display.pixels(self.decoded, "rgba" if self.has_alpha else "rgb24")

    def deep_pixels(self) -> np.ndarray:
        """The same, as uint16."""
        # Through planes, since FFmpeg's direct conversion is a level too dark.
        colour = self.display.pixels(self.decoded, "gbrp16le")
        return np.dstack([colour, with_type(split_alpha(self.pixels())[1], np.uint16)]) if self.has_alpha else colour


def deinterlaced(frames: Iterable[VideoFrame]) -> Iterator[VideoFrame]:
    """One whole picture for each frame, at the time of its first field."""
    for (is_interlaced, *_), alike in groupby(frames, lambda frame: _layout(frame.decoded)):
        if is_interlaced:
            yield from _deinterlaced(alike)
        else:
            yield from alike


def _layout(frame: av.VideoFrame) -> tuple[bool, int, int, str]:
    return frame.interlaced_frame, frame.width, frame.height, frame.format.name


def _deinterlaced(frames: Iterator[VideoFrame]) -> Iterator[VideoFrame]:
    first = next(frames)
    stored, graph = first.decoded, Graph()
    layout = f"video_size={stored.width}x{stored.height}:pix_fmt={stored.format.name}:time_base=1/1"
    source = graph.add("buffer", f"{layout}:colorspace={int(stored.colorspace)}:range={int(stored.color_range)}")
    graph.link_nodes(source, graph.add("bwdif", "mode=send_frame"), graph.add("buffersink")).configure()
    # The filter looks a frame ahead, and has a clock of its own.
    waiting, ticks = deque[VideoFrame](), count()
    for frame in chain([first], frames, [None]):
        if frame:
            frame.decoded.pts = next(ticks)
            waiting.append(frame)
        graph.vpush(frame.decoded if frame else None)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                whole = graph.vpull()
                yield waiting.popleft()._replace(decoded=whole)
