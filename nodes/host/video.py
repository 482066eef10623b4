"""The host's VIDEO type."""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import folder_paths
from comfy_api.latest import InputImpl

from ...files.atomic import new_file, temporary_for
from ...files.video.reading import Video


@contextmanager
def source_of(video: Any) -> Iterator[Video]:
    """A video that was made from images has no file, so the host encodes it first."""
    stream = video.get_stream_source()
    source = Video(Path(stream) if isinstance(stream, str) else stream.getvalue(), *video.get_active_trim_window())
    if sorted(video.get_dimensions()) == sorted((source.width, source.height)):
        yield source
        return
    # Crop Video keeps its crop to itself, and applies it only as it saves.
    with temporary_for(temporary_path()) as cropped:
        video.save_to(str(cropped))
        yield Video(cropped)


@contextmanager
def sources_of(video: Any, depth: Any, matte: Any) -> Iterator[tuple[Video, Video, Video | None]]:
    with source_of(video) as source, source_of(depth) as depths, source_of(matte) if matte else nullcontext() as mattes:
        yield source, depths, mattes


def temporary_path() -> Path:
    """In the folder that the host empties when it starts."""
    return Path(folder_paths.get_temp_directory(), f"depth_boost_{uuid.uuid4().hex}.mp4")


def new_video(write: Callable[[Path], None]) -> Any:
    """A VIDEO of the file that is written. If that fails or is cancelled, no file is left."""
    path = temporary_path()
    with new_file(path) as temporary:
        write(temporary)
    return InputImpl.VideoFromFile(str(path))
