"""Reading a video a frame at a time, upright and with each frame's own time. No torch."""

import io
import math
from collections.abc import Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from fractions import Fraction
from itertools import zip_longest
from pathlib import Path
from typing import Any, cast

import av
from av.container import InputContainer

from ...boost_core.errors import DepthBoostError, check_pixels
from .frames import Display, VideoFrame, deinterlaced

# Only formats that hold their own pictures: a playlist could name any file or address.
OPEN_OPTIONS = {"format_whitelist": "mov,matroska,avi,mpegts,mpeg,mxf,flv,asf,ogg,gif", "protocol_whitelist": "file"}
# Before version 19, PyAV refuses a file whose tags are not UTF-8 unless it is told otherwise.
TAG_OPTIONS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
# FFmpeg's own decoders of WebM leave out its alpha.
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
# These state their length, so a file whose packets end this many seconds before it was cut short.
STATED_LENGTHS = ("mov", "matroska", "avi")
MISSING_SECONDS = 0.5
DEFAULT_RATE = Fraction(25)
# FFmpeg's number for a colour matrix that is not stated.
UNSPECIFIED = 2
# The finest clock that a result may need to hold both its source's times and its exact rate, in ticks a second.
MAX_CLOCK = 2_000_000


class Video:
    """A file, or its bytes. Each loop over it decodes it afresh.

    start, duration: in seconds, the part to keep; a duration of 0 is all the rest.
    """

    def __init__(self, source: Path | bytes, start: float = 0, duration: float = 0) -> None:
        self.source, self.name = source, str(source) if isinstance(source, Path) else "The video"
        self.start, self.end = start, start + duration if duration else math.inf
        with self.opened() as container:
            self.tags = container.metadata
            stream = self._stream(container)
            codec = stream.codec_context
            check_pixels(codec.height or 1, codec.width or 1)
            self.rate = fraction(stream.guessed_rate or stream.average_rate or DEFAULT_RATE)
            self.pixel_shape = fraction(stream.sample_aspect_ratio or 1)
            self.primaries, self.transfer, self._matrix = codec.color_primaries, codec.color_trc, codec.colorspace
            self._tick = fraction(stream.time_base or 1 / self.rate)
        clock = math.lcm(self._tick.denominator, self.rate.numerator)
        self.time_base = Fraction(1, clock if clock <= MAX_CLOCK else self._tick.denominator)
        with closing(self._timed()) as frames:
            self.first, self.origin = next(frames)
        self._display = Display.of(self.first)
        if self._display.transposed:
            self.pixel_shape = 1 / self.pixel_shape
        try:
            self.height, self.width = self._display.pixels(self.first, "rgb24").shape[:2]
        except (OSError, av.FFmpegError) as error:
            raise DepthBoostError(
                f"{self.name} has its colours in a form that cannot be read, such as YCgCo or ICtCp. "
                "Export it as Rec. 709 or Rec. 2020."
            ) from error

    def __iter__(self) -> Iterator[VideoFrame]:
        """Times count from the first frame."""
        return deinterlaced(
            VideoFrame(
                frame,
                self._exact(time - self.origin),
                self._exact(frame.duration * self._tick or 1 / self.rate),
                self._display,
            )
            for frame, time in self._timed()
        )

    def paired[T](self, items: Iterable[T], what: str) -> Generator[tuple[VideoFrame, T]]:
        for frame, item in zip_longest(self, items):
            if frame is None or item is None:
                raise DepthBoostError(
                    f"{self.name} has {'fewer' if frame is None else 'more'} frames than there are {what}. "
                    "Give one for each frame."
                )
            yield frame, item

    def opened(self) -> AbstractContextManager[InputContainer]:
        return _opened(self.source, self.name)

    def _stream(self, container: InputContainer) -> av.VideoStream:
        for stream in container.streams.video:
            if stream.codec_context is not None and not stream.disposition & stream.disposition.attached_pic:
                return stream
        raise DepthBoostError(f"{self.name} holds no picture that can be decoded. Export it as H.264 or ProRes.")

    def _timed(self) -> Generator[tuple[av.VideoFrame, Fraction]]:
        """The frames to keep, and their times on the file's own clock."""
        time, count = None, 0
        with self.opened() as container, closing(self._decoded(container)) as frames:
            for frame in frames:
                # AVI stores only the order of decoding.
                ticks = frame.dts if container.format.name == "avi" else frame.pts
                stated = None if ticks is None else ticks * self._tick
                # Some files have no times, or repeat them.
                if stated is not None and (time is None or stated > time):
                    time = stated
                else:
                    time = Fraction(0) if time is None else time + 1 / self.rate
                if time >= self.end - self._tick / 2:
                    break
                if time >= self.start - self._tick / 2 or not self.start:
                    if frame.is_corrupt:
                        raise _damaged(self.name, f"is damaged at {float(time):.1f} s")
                    # Only the container may say.
                    frame.colorspace = self._matrix if frame.colorspace == UNSPECIFIED else frame.colorspace
                    # Values are wanted as they are stored, and PyAV 17 refuses some curves even so.
                    frame.color_trc = UNSPECIFIED
                    count += 1
                    yield frame, time
        if not count:
            raise _damaged(self.name, "has no frames")

    def _decoded(self, container: InputContainer) -> Generator[av.VideoFrame]:
        stream, reached = self._stream(container), 0.0
        decoder = stream.codec_context
        if any(tag.lower() == "alpha_mode" for tag in stream.metadata) and decoder.name in ALPHA_DECODERS:
            decoder = cast(av.VideoCodecContext, av.CodecContext.create(ALPHA_DECODERS[decoder.name], "r"))
        decoder.thread_type = "AUTO"
        try:
            if self.start:
                container.seek(int(self.start / self._tick), stream=stream)
            for packet in container.demux():
                if packet.pts is not None and packet.time_base:
                    reached = max(reached, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
                if packet.stream is stream:
                    yield from decoder.decode(packet)
        except av.FFmpegError as error:
            raise _damaged(self.name, f"is damaged near {reached:.1f} s") from error
        finally:
            # This waits for the decoder's threads. Closing would wait while it holds the GIL, which they need to log.
            decoder.flush_buffers()
        stated = (container.duration or 0) / av.time_base
        if container.format.name.startswith(STATED_LENGTHS) and reached < stated - MISSING_SECONDS - 1 / self.rate:
            raise _damaged(self.name, f"ends after {reached:.1f} of its {stated:.1f} s")

    def _exact(self, seconds: Fraction) -> Fraction:
        """Undoes the rounding of a coarse clock, such as Matroska's milliseconds, which cannot hold 23.976."""
        nearest = round(seconds * self.rate) / self.rate
        return nearest if abs(nearest - seconds) < min(self._tick, 1 / self.rate / 10) else seconds


def fraction(ratio: Any) -> Fraction:
    """PyAV gives ratios as a type of its own from version 19."""
    return Fraction(ratio.numerator, ratio.denominator)


def read_tags(path: Path) -> dict[str, str]:
    with _opened(path, str(path)) as container:
        return container.metadata


def is_whole_video(path: Path) -> bool:
    try:
        return sum(1 for _ in Video(path)) > 0
    except DepthBoostError:
        return False


@contextmanager
def _opened(source: Path | bytes, name: str) -> Iterator[InputContainer]:
    if isinstance(source, Path) and not source.is_file():
        raise DepthBoostError(f"There is no file {source}. Check its name.")
    try:
        file = str(source.absolute()) if isinstance(source, Path) else io.BytesIO(source)
        container = av.open(file, "r", container_options=OPEN_OPTIONS, **TAG_OPTIONS)
    except av.FFmpegError as error:
        raise _damaged(name, f"cannot be opened as a video ({error.strerror})") from error
    with container:
        yield container


def _damaged(name: str, fault: str) -> DepthBoostError:
    return DepthBoostError(f"{name} {fault}. Copy or export it again.")
