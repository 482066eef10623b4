"""Carrying a video's sound into an MP4."""

from collections.abc import Iterator
from fractions import Fraction

import av
from av.container import InputContainer, OutputContainer

from .video import Video

# Players know these in an MP4, so they are copied as they are. Anything else, such as a camera's PCM, becomes AAC.
COPIED = ("aac", "mp3", "mp3float", "ac3", "eac3", "alac")
AAC_RATE, AAC_BITS_PER_CHANNEL = 48_000, 128_000
LAYOUTS = {1: "mono", 2: "stereo", 6: "5.1"}
# A decoder needs this many seconds before the first sound that is heard. The file's edit list hides them.
LEAD_IN = Fraction(1, 10)


class Sound:
    """Adds a track to `output` for each of the source's, and writes them in step with the pictures."""

    def __init__(self, video: Video, source: InputContainer, output: OutputContainer) -> None:
        self._video, self._output = video, output
        # A phone's spatial track has no decoder, and comes with an ordinary one.
        streams = [stream for stream in source.streams.audio if stream.codec_context is not None]
        self._tracks = {stream.index: self._track(stream) for stream in streams}
        self._packets = self._carried(source.demux(streams)) if streams else iter(())

    def write_until(self, seconds: Fraction | float) -> None:
        for packet in self._packets:
            time = (packet.pts or 0) * (packet.time_base or 0)
            self._output.mux(packet)
            if time >= seconds:
                return

    def _track(self, stream: av.AudioStream) -> av.AudioStream:
        if stream.codec_context.name in COPIED:
            return self._output.add_stream_from_template(stream)
        track = self._output.add_stream("aac", AAC_RATE, layout=LAYOUTS.get(stream.channels, "stereo"))
        track.bit_rate = AAC_BITS_PER_CHANNEL * track.channels
        return track

    def _carried(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        origin, end, latest = self._video.origin, self._video.end, dict[int, int]()
        for packet in packets:
            index = packet.stream.index
            if packet.pts is None or packet.time_base is None or packet.pts <= latest.get(index, packet.pts - 1):
                continue
            if not origin - LEAD_IN <= (packet.pts + (packet.duration or 0)) * packet.time_base:
                continue
            if packet.pts * packet.time_base >= end:
                break
            latest[index], track = packet.pts, self._tracks[index]
            packet.dts = packet.pts = packet.pts - round(origin / packet.time_base)
            if packet.stream.codec_context.name in COPIED:
                packet.stream = track
                yield packet
            else:
                for frame in packet.decode():
                    yield from track.encode(frame)
        for track in self._tracks.values():
            if track.codec_context.is_open and track.codec_context.is_encoder:
                yield from track.encode(None)
