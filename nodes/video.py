"""A whole video at once, in memory that does not grow with its length."""

from typing import Any

from ..boost_core.ops import Size
from ..boost_core.options import Boosting, Hint, Settings, settings_of
from ..boost_core.tasks import Callbacks
from ..jobs.video import boost_frames, footage_of, write_depth
from . import sockets
from .host import display, io
from .host import video as host_video
from .host.memory import HostedBackend
from .host.text import show_spent, show_text
from .sockets import CATEGORY, widgets


class DepthBoostVideo(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return io.Schema(
            "DepthBoostVideo",
            "Depth Boost Video",
            CATEGORY,
            description="A steady depth video of any length, with the source's size, timing and sound.",
            search_aliases=["video depth", "depth video", "temporal depth"],
            inputs=[
                io.Video.Input("video", tooltip="From Load Video or Trim Video. It is read a frame at a time."),
                sockets.backend_input(),
                *widgets(Boosting.declared("preset"), default="fast"),
                *widgets(Hint.declared("polarity")),
                *widgets(Boosting.declared("strength"), advanced=True),
                sockets.merger_input(),
                *widgets(Settings.declared("wrap", "flatten_blanks"), optional=True),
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
        settings = settings_of(preset, **framing)
        with host_video.source_of(video) as source:
            ready = backend.ready(Size(source.height, source.width))
            callbacks = Callbacks(
                progress=display.progress(ready.spec.kind),
                frame_read=display.check_cancelled,
                frame_done=lambda count: show_text(f"Frames written: {count}"),
                spent=show_spent,
            )
            folder = host_video.temporary_path().parent
            boosted = boost_frames(
                footage_of(source), sockets.networks(ready, merger), settings, folder, strength, callbacks
            )
            show_text("Finding the cuts, then estimating")
            return io.NodeOutput(host_video.new_video(lambda path: write_depth(path, source, boosted, polarity)))
