"""A whole video at once, in memory that does not grow with its length."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..boost_core.clips import Footage
from ..boost_core.errors import check_choice
from ..boost_core.merging import Merger
from ..boost_core.ops import Size
from ..boost_core.outputs import to_grey
from ..boost_core.pipeline import Callbacks, boost_frames
from ..boost_core.settings import Settings, settings_of
from ..boost_core.spec import POLARITIES
from ..files.atomic import publish, temporary_for
from ..files.video.frames import VideoFrame
from ..files.video.reading import Video
from ..files.video.spool import depth_spool
from ..files.video.writing import depth_tags, write_depth_video
from ..models.outline_network import find_outlines
from . import sockets
from .host import display, io
from .host import video as host_video
from .host.memory import HostedBackend
from .host.text import show_text
from .sockets import CATEGORY, choice, number


class DepthBoostVideo(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        preset = sockets.preset_input()
        preset.default = "fast"
        return io.Schema(
            "DepthBoostVideo",
            "Depth Boost Video",
            CATEGORY,
            description="A steady depth video of any length, with the source's size, timing and sound.",
            search_aliases=["video depth", "depth video", "temporal depth"],
            inputs=[
                io.Video.Input("video", tooltip="From Load Video or Trim Video. It is read a frame at a time."),
                sockets.backend_input(),
                preset,
                choice("polarity", POLARITIES, "ControlNets and Resolve want near white; After Effects, near black."),
                number("strength", 1, 0, 1, 0.01, "0 is the single pass; 1 is the full boost.", True),
                sockets.merger_input(),
                *(each for each in sockets.framing_inputs() if each.id != "transparency"),
            ],
            outputs=[io.Video.Output("video", tooltip="Ten-bit grey, for Save Video.")],
        )

    @classmethod
    def execute(
        cls,
        video: Any,
        backend: HostedBackend,
        preset: str,
        polarity: str,
        strength: float,
        merger: str,
        **framing: Any,
    ) -> io.NodeOutput:
        check_choice("polarity", polarity, POLARITIES)
        settings, merge = settings_of(preset, **framing), sockets.merger_named(merger)
        path = host_video.temporary_path()
        with host_video.source_of(video) as source:
            _write_depth(path, source, backend, merge, settings, strength, polarity)
        return io.NodeOutput(host_video.video_of(path))


def _write_depth(
    path: Path, source: Video, backend: HostedBackend, merge: Merger, settings: Settings, strength: float, polarity: str
) -> None:
    ready = backend.ready(Size(source.height, source.width))

    def read(frame: VideoFrame) -> np.ndarray:
        display.check_cancelled()
        return frame.pixels()

    boosted = boost_frames(
        Footage(source, read),
        ready,
        merge,
        find_outlines,
        settings,
        partial(depth_spool, path.parent),
        strength=strength,
        callbacks=Callbacks(progress=display.progress(ready.spec.kind)),
    )

    def greys() -> Iterator[tuple[VideoFrame, np.ndarray]]:
        for count, (frame, depth) in enumerate(boosted, 1):
            show_text(f"Frames written: {count}")
            yield frame, to_grey(depth, polarity=polarity).numpy()

    show_text("Finding the cuts, then estimating")
    with temporary_for(path) as temporary, closing(boosted):
        write_depth_video(temporary, source, greys(), depth_tags(polarity))
        publish(temporary, [path])
