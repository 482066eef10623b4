"""The host's VIDEO type."""

import uuid
from pathlib import Path
from typing import Any

import folder_paths
from comfy_api.latest import InputImpl

from ...files.video import Video


def source_of(video: Any) -> Video:
    """A video that was made from images has no file, so the host encodes it first."""
    source = video.get_stream_source()
    return Video(Path(source) if isinstance(source, str) else source.getvalue(), *video.get_active_trim_window())


def temporary_path() -> Path:
    """In the folder that the host empties when it starts."""
    return Path(folder_paths.get_temp_directory(), f"depth_boost_{uuid.uuid4().hex}.mp4")


def video_of(path: Path) -> Any:
    return InputImpl.VideoFromFile(str(path))
