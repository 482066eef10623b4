"""Video of any length."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any

from ..boost_core.clips import Footage, depth_from_clip
from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import DepthBoostError, check_choice
from ..boost_core.estimating import Backend
from ..boost_core.merging import Merger
from ..boost_core.ops import Array, Size
from ..boost_core.outputs import to_grey
from ..boost_core.pipeline import boost_frames
from ..boost_core.settings import DEFAULT_PRESET, Settings, settings_of
from ..boost_core.spec import POLARITIES
from ..files.atomic import check_new, check_writable, publish, temporary_for
from ..files.video.frames import VideoFrame
from ..files.video.reading import Video
from ..files.video.spool import array_spool, depth_spool
from ..files.video.writing import depth_tags, write_depth_video
from ..models.catalogue import DEFAULT_MERGER, DEFAULT_MODEL
from ..models.outline_network import find_outlines
from .boosting import callbacks_of, networks_of

__all__ = ["boost_video", "depth_from_clip", "save_depth_video"]


def boost_video(
    video: str | Path | Iterable[Array],
    backend: Backend | str | Path = DEFAULT_MODEL,
    preset: str | Settings = DEFAULT_PRESET,
    *,
    merger: str | Path | Merger = DEFAULT_MERGER,
    strength: float = 1.0,
    wrap: str | None = None,
    flatten_blanks: bool | None = None,
    progress: Callable[[int, int], None] | None = None,
    work_folder: str | Path | None = None,
) -> Iterator[DepthMap]:
    """As `boost_maps` with `clip`, in memory that does not grow with length. A shot's maps come once it is done.

    video: a file, or (H, W, C) frames. Frames that can be read only once, as from a generator, are kept on disk.
    work_folder: where a shot waits, at a little over two bytes a pixel. By default, the system's temporary folder.
    """
    settings, folder = settings_of(preset, wrap=wrap, flatten_blanks=flatten_blanks), _folder(work_folder)
    with ExitStack() as stack:
        footage: Footage[Any]
        if isinstance(video, str | Path):
            footage = Footage(Video(Path(video).expanduser()), VideoFrame.pixels)
        elif isinstance(video, Iterator):
            kept = stack.enter_context(array_spool(folder))
            kept.extend(video)
            footage = Footage(kept, lambda frame: frame)
        else:
            footage = Footage(video, lambda frame: frame)
        boosted = boost_frames(
            footage,
            *networks_of(backend, merger),
            find_outlines,
            settings,
            partial(depth_spool, folder),
            strength=strength,
            callbacks=callbacks_of(progress),
        )
        yield from (depth for _, depth in stack.enter_context(closing(boosted)))


def save_depth_video(
    maps: Iterable[DepthMap], path: str | Path, source: str | Path, polarity: str = POLARITIES[0]
) -> None:
    """A new ten-bit MP4 with the size, timing and sound of `source`, which has one frame for each map."""
    check_choice("polarity", polarity, POLARITIES)
    path, video = Path(path).expanduser(), Video(Path(source).expanduser())
    check_new(path, ".mp4")
    size = video.height, video.width

    def grey(depth: DepthMap) -> Any:
        if not isinstance(depth, DepthMap):
            raise DepthBoostError(
                f"Expected DepthMaps, which hold their shot's range; received {type(depth).__name__}. "
                "Pass what boost_video gives, or depth_from_clip(array) for your own frames."
            )
        depth.check_image(Size(*size))
        return to_grey(depth, size, "stretch", polarity=polarity).numpy()

    with temporary_for(path) as temporary:
        write_depth_video(temporary, video, video.paired(map(grey, maps), "maps"), depth_tags(polarity))
        publish(temporary, [path])


def _folder(folder: str | Path | None) -> Path | None:
    if folder is None:
        return None
    check_writable(path := Path(folder).expanduser())
    return path
