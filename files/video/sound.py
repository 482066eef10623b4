"""Carrying a video's sound into an MP4."""

from collections.abc import Iterator
from fractions import Fraction
from typing import cast

import av
from av.container import InputContainer, OutputContainer

from .reading import Video, fraction

# Players know these in an MP4, so they are copied as they are.
COPIED = ("aac", "mp3", "mp3float", "ac3", "eac3", "alac")
# Anything else becomes AAC if it is mono or stereo. Of more channels, AAC would keep only the bass in the fourth.
AAC_LAYOUTS = {1: "mono", 2: "stereo"}
AAC_RATE, AAC_BITS_PER_CHANNEL = 48_000, 128_000
MAX_FLAC_CHANNELS = 8
# A decoder needs this many seconds before the first sound that is heard. The file's edit list hides them.
LEAD_IN = Fraction(1, 10)


class Sound:
    """Adds a track to `output` for each of the source's, and writes them in step with the pictures."""

    def __init__(self, video: Video, source: InputContainer, output: OutputContainer) -> None:
        self._video, self._output = video, output
        # A phone's spatial track has no decoder, and comes with an ordinary one.
        streams = [stream for stream in source.streams.audio if stream.codec_context is not None]
        self._tracks = {stream.index: self._track(stream) for stream in streams}
        self._copied = {stream.index for stream in streams if stream.codec_context.name in COPIED}
        self._packets = self._carried(source.demux(tuple(streams))) if streams else iter(())

    def write_until(self, seconds: Fraction | float) -> None:
        for packet in self._packets:
            time = (packet.pts or 0) * fraction(packet.time_base or 0)
            self._output.mux(packet)
            if time >= seconds:
                return

    def _track(self, stream: av.AudioStream) -> av.AudioStream:
        codec = stream.codec_context
        if codec.name in COPIED:
            track = self._output.add_stream_from_template(stream)
        elif codec.channels in AAC_LAYOUTS:
            track = self._output.add_stream("aac", AAC_RATE, layout=AAC_LAYOUTS[codec.channels])
            track.codec_context.bit_rate = AAC_BITS_PER_CHANNEL * codec.channels
        else:
            lossless = "flac" if codec.channels <= MAX_FLAC_CHANNELS else "pcm_s24le"
            track = cast(av.AudioStream, self._output.add_stream(lossless, codec.sample_rate))
            track.codec_context.layout = codec.layout
            track.codec_context.format = av.AudioFormat("s32")
        track.disposition = stream.disposition
        if stream.language and stream.language.isascii():
            track.metadata["language"] = stream.language
        return track

    def _carried(self, packets: Iterator[av.Packet]) -> Iterator[av.Packet]:
        origin, end, latest = self._video.origin, self._video.end, dict[int, int]()
        for packet in packets:
            index = packet.stream_index
            if packet.pts is None or not packet.time_base or packet.pts <= latest.get(index, packet.pts - 1):
                continue
            tick = fraction(packet.time_base)
            if not origin - LEAD_IN <= (packet.pts + (packet.duration or 0)) * tick:
                continue
            if packet.pts * tick >= end:
                break
            latest[index], track = packet.pts, self._tracks[index]
            packet.dts = packet.pts = packet.pts - round(origin / tick)
            if index in self._copied:
                packet.stream = track
                yield packet
            else:
                for frame in packet.decode():
                    yield from track.encode(frame)
        for track in self._tracks.values():
            if track.codec_context.is_open and track.codec_context.is_encoder:
                yield from track.encode(None)
