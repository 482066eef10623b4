"""Depth of field on video of any length, with a focus that follows its subject and can be pulled to another."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..boost_core.clips import FocusPuller
from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import DepthBoostError
from ..boost_core.layers import Scene, focus_in
from ..boost_core.ops import Focus, Pictures
from ..boost_core.options import Following, Lens
from ..files.photos.colour import hdr_curve
from ..files.record import record_text
from ..files.video.frames import VideoFrame
from ..files.video.writing import write_colour_video
from .lens import Blurred, blur_image, check_focus, for_frame
from .video_effect import VideoEffect


@dataclass(frozen=True)
class VideoLens(VideoEffect):
    focus: Focus
    following: Following
    lens: Lens

    def __post_init__(self) -> None:
        check_focus((self.video.height, self.video.width), self.focus)
        start = self.following.pull_start
        if self.following.pull_by != "none" and not any(frame.time >= start for frame in self.video):
            raise DepthBoostError(f"{self.video.name} ends before the pull starts, at {start:g} s. Start it earlier.")
        super().__post_init__()

    def write(
        self,
        path: Path,
        maps: Iterable[DepthMap],
        on_frame: Callable[[int, Blurred], None] = lambda *_: None,
        marks: Mapping[str, str] | None = None,
    ) -> None:
        """`on_frame` gets each result, and may raise to cancel."""
        write_colour_video(path, self.video, self._blurred(maps, on_frame), record_text(**marks or {}))

    def _blurred(
        self, maps: Iterable[DepthMap], on_frame: Callable[[int, Blurred], None]
    ) -> Iterator[tuple[VideoFrame, np.ndarray]]:
        puller = FocusPuller(self.focus, self.following)
        curve = hdr_curve(self.video.transfer)
        for index, (frame, depth, matte) in enumerate(self._frames(maps)):
            focus = partial(self._focus, puller, frame, depth)
            lens = for_frame(self.lens, index)
            blurred = blur_image(frame.deep_pixels(), depth, focus, lens, matte, curve=curve, device=self.device)
            on_frame(index, blurred)
            yield frame, np.asarray(blurred.defocused.image)

    @staticmethod
    def _focus(puller: FocusPuller, frame: VideoFrame, depth: DepthMap, scene: Scene) -> float:
        picture = Pictures(frame.pixels())[0]
        return puller.focus(picture, depth, partial(focus_in, scene), float(frame.time), float(frame.duration))
