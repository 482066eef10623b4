"""Depth of field on video of any length, with a focus that follows its subject and can be pulled to another."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from pathlib import Path

import numpy as np
import torch

from ..boost_core.clips import FocusPuller, depth_from_frame
from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import DepthBoostError
from ..boost_core.layers import Scene, focus_in
from ..boost_core.ops import Focus, Pictures
from ..boost_core.options import DepthPicture, Following, Lens
from ..files.photos.colour import hdr_curve
from ..files.photos.masks import mask_of
from ..files.record import RECORD, parse_record, record_text
from ..files.video.frames import VideoFrame
from ..files.video.reading import Video
from ..files.video.writing import write_colour_video
from .lens import Blurred, blur_image, check_focus, for_frame


@dataclass(frozen=True)
class VideoLens:
    """All is checked as it is made, so that nothing is refused after a network has run. matte: as long as `video`."""

    video: Video
    focus: Focus
    following: Following
    lens: Lens
    device: torch.device
    matte: Video | None = None

    def __post_init__(self) -> None:
        check_focus((self.video.height, self.video.width), self.focus)
        start = self.following.pull_start
        if self.following.pull_by != "none" and not any(frame.time >= start for frame in self.video):
            raise DepthBoostError(f"{self.video.name} ends before the pull starts, at {start:g} s. Start it earlier.")
        if self.matte:
            self._check_length(self.matte)

    def read_depth(self, depth: Video, picture: DepthPicture) -> Iterator[DepthMap]:
        """A depth video's maps. Our own videos say what they hold, and `picture` describes any other."""
        self._check_length(depth)
        if polarity := parse_record(depth.tags.get(RECORD)).get("polarity"):
            picture = DepthPicture(polarity=polarity)
        return (depth_from_frame(torch.from_numpy(frame.deep_pixels()[..., :3]), picture) for frame in depth)

    def write(
        self,
        path: Path,
        maps: Iterable[DepthMap],
        on_frame: Callable[[int, Blurred], None] = lambda *_: None,
        marks: Mapping[str, str] | None = None,
    ) -> None:
        """An MP4 with the video's timing, colour and sound. `on_frame` gets each result, and may raise to cancel."""
        write_colour_video(path, self.video, self._blurred(maps, on_frame), record_text(**marks or {}))

    def _check_length(self, other: Video) -> None:
        for _ in self.video.paired(other, f"in {other.name}"):
            pass

    def _blurred(
        self, maps: Iterable[DepthMap], on_frame: Callable[[int, Blurred], None]
    ) -> Iterator[tuple[VideoFrame, np.ndarray]]:
        mattes = (mask_of(frame.deep_pixels()) for frame in self.matte) if self.matte else repeat(None)
        puller = FocusPuller(self.focus, self.following)
        curve = hdr_curve(self.video.transfer)
        for index, (frame, depth) in enumerate(self.video.paired(maps, "maps")):
            focus = partial(self._focus, puller, frame, depth)
            lens = for_frame(self.lens, index)
            blurred = blur_image(frame.deep_pixels(), depth, focus, lens, next(mattes), curve=curve, device=self.device)
            on_frame(index, blurred)
            yield frame, np.asarray(blurred.defocused.image)

    @staticmethod
    def _focus(puller: FocusPuller, frame: VideoFrame, depth: DepthMap, scene: Scene) -> float:
        picture = Pictures(frame.pixels())[0]
        return puller.focus(picture, depth, partial(focus_in, scene), float(frame.time), float(frame.duration))
