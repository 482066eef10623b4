"""Stereo from video of any length."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..boost_core.clips import Autofocus
from ..boost_core.depth_map import DepthMap
from ..boost_core.layers import Coding, Scene, scene_of
from ..boost_core.ops import Array, Pictures
from ..boost_core.options import Stereo
from ..boost_core.views import Pair, Pivot, pivot_in
from ..files.photos.colour import hdr_curve
from ..files.record import record_text
from ..files.video.frames import VideoFrame
from ..files.video.writing import write_colour_video
from ..models.outline_network import find_outlines
from .video_effect import VideoEffect
from .views import check_view

# H.264's frame packing, by which a television unpacks a layout by itself.
PACKINGS = {"half side by side": 3, "top and bottom": 4}


@dataclass(frozen=True)
class VideoStereo(VideoEffect):
    """The screen stays at the depth that the pivot has in each shot's first frame. plate: for a still camera."""

    pivot: Pivot
    stereo: Stereo
    plate: Array | None = None

    def __post_init__(self) -> None:
        check_view((self.video.height, self.video.width), self.pivot, plate=self.plate)
        super().__post_init__()

    def write(
        self,
        path: Path,
        maps: Iterable[DepthMap],
        on_frame: Callable[[int, Scene], None] = lambda *_: None,
        marks: Mapping[str, str] | None = None,
    ) -> None:
        """`on_frame` gets each frame's scene, and may raise to cancel."""
        layout = self.stereo.layout
        frames = self._pairs(maps, on_frame)
        # With colour at half size, each eye of an anaglyph would see a ghost of the other's outlines.
        write_colour_video(
            path, self.video, frames, record_text(**marks or {}), PACKINGS.get(layout), layout == "anaglyph"
        )

    def _pairs(
        self, maps: Iterable[DepthMap], on_frame: Callable[[int, Scene], None]
    ) -> Iterator[tuple[VideoFrame, np.ndarray]]:
        coding = Coding(False, hdr_curve(self.video.transfer))
        holder = Autofocus(0, hold=True)
        for index, (frame, depth, matte) in enumerate(self._frames(maps)):
            scene = scene_of(frame.deep_pixels(), depth, matte, coding, find_outlines, self.device)
            holder.aim(Pictures(frame.pixels())[0], depth)
            screen = holder.ease(pivot_in(scene, self.pivot), float(frame.duration))
            pixels = Pair(scene, screen, self.stereo, self.plate).image().cpu().numpy()
            on_frame(index, scene)
            yield frame, pixels
