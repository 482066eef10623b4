"""Video of any length."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from pathlib import Path
from typing import Any

from ..boost_core.clips import Footage
from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import DepthBoostError
from ..boost_core.estimating import Backend
from ..boost_core.merging import Merger
from ..boost_core.ops import Array
from ..boost_core.options import Boosting, DepthPicture, Hint, Settings, settings_of
from ..files.atomic import check_new, check_writable, new_file
from ..files.video.reading import Video
from ..files.video.spool import array_spool
from ..jobs.video import boost_frames, footage_of, write_depth
from ..jobs.video_effect import VideoEffect
from ..models.catalogue import DEFAULT_MERGER, DEFAULT_MODEL
from .boosting import callbacks_of, load_networks


def boost_video(
    video: str | Path | Iterable[Array],
    backend: Backend | str | Path = DEFAULT_MODEL,
    preset: str | Settings = Boosting.preset,
    *,
    merger: str | Path | Merger = DEFAULT_MERGER,
    strength: float = Boosting.strength,
    wrap: str | None = None,
    flatten_blanks: bool | None = None,
    progress: Callable[[int, int], None] | None = None,
    work_folder: str | Path | None = None,
) -> Iterator[DepthMap]:
    """As `boost_maps` with `clip`, in memory that does not grow with length. A shot's maps come once it is done.

    video: a file, or (H, W, C) frames. Frames that can be read only once, as from a generator, are kept on disk.
    work_folder: where a shot waits, at a little over two bytes a pixel. By default, the system's temporary folder.
    """
    settings = settings_of(preset, wrap=wrap, flatten_blanks=flatten_blanks)
    folder = Path(work_folder).expanduser() if work_folder else None
    if folder:
        check_writable(folder)
    with ExitStack() as stack:
        if isinstance(video, Iterator):
            kept = stack.enter_context(array_spool(folder))
            kept.extend(video)
            video = kept
        footage: Footage[Any]
        footage = footage_of(open_video(video)) if isinstance(video, str | Path) else Footage(video, lambda each: each)
        networks = load_networks(backend, merger)
        boosted = boost_frames(footage, networks, settings, folder, strength, callbacks_of(progress))
        yield from (depth for _, depth in stack.enter_context(closing(boosted)))


def save_depth_video(
    maps: Iterable[DepthMap], path: str | Path, source: str | Path, polarity: str = Hint.polarity
) -> None:
    """A new ten-bit MP4 with the size, timing and sound of `source`, which has one frame for each map."""
    video = open_video(source)
    with new_video(path) as temporary:
        write_depth(temporary, video, video.paired(only_maps(maps), "maps"), polarity)


def open_video(path: str | Path) -> Video:
    return Video(Path(path).expanduser())


def new_video(path: str | Path) -> AbstractContextManager[Path]:
    path = Path(path).expanduser()
    check_new(path, ".mp4")
    return new_file(path)


def maps_for(job: VideoEffect, depth: str | Path | Iterable[DepthMap], polarity: str) -> Iterator[DepthMap]:
    if isinstance(depth, str | Path):
        return job.read_depth(open_video(depth), DepthPicture(polarity=polarity))
    return only_maps(depth)


def only_maps(maps: Iterable[object]) -> Iterator[DepthMap]:
    for depth in maps:
        if not isinstance(depth, DepthMap):
            raise DepthBoostError(
                f"Expected DepthMaps, which hold their shot's range; received {type(depth).__name__}. "
                "Pass what boost_video gives, or depth_from_clip(array) for your own frames."
            )
        yield depth
