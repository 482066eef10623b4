"""What every job from a video and its depth to another video shares."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path

import numpy as np
import torch

from ..boost_core.clips import depth_from_frame
from ..boost_core.depth_map import DepthMap
from ..boost_core.options import DepthPicture
from ..files.photos.masks import mask_of
from ..files.record import RECORD, parse_record
from ..files.video.frames import VideoFrame
from ..files.video.reading import Video


@dataclass(frozen=True)
class VideoEffect(ABC):
    """All is checked as it is made, so that nothing is refused after a network has run. matte: as long as `video`."""

    video: Video
    device: torch.device = field(kw_only=True)
    matte: Video | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.matte:
            self._check_length(self.matte)

    def read_depth(self, depth: Video, picture: DepthPicture) -> Iterator[DepthMap]:
        """A depth video's maps. Our own videos say what they hold, and `picture` describes any other."""
        self._check_length(depth)
        if polarity := parse_record(depth.tags.get(RECORD)).get("polarity"):
            picture = DepthPicture(polarity=polarity)
        return (depth_from_frame(torch.from_numpy(frame.deep_pixels()[..., :3]), picture) for frame in depth)

    @abstractmethod
    def write(self, path: Path, maps: Iterable[DepthMap], *, marks: Mapping[str, str] | None = None) -> None:
        """An MP4 with the video's timing, colour and sound."""

    def _frames(self, maps: Iterable[DepthMap]) -> Iterator[tuple[VideoFrame, DepthMap, np.ndarray | None]]:
        """Each with its map and any matte."""
        mattes = (mask_of(frame.deep_pixels()) for frame in self.matte) if self.matte else repeat(None)
        return ((frame, depth, next(mattes)) for frame, depth in self.video.paired(maps, "maps"))

    def _check_length(self, other: Video) -> None:
        for _ in self.video.paired(other, f"in {other.name}"):
            pass
