"""The JSON record in each file that we write, which says what it holds and what it was made from. No torch."""

import json
from pathlib import Path
from typing import Any

from .images import opened
from .photo import RECORD

VERSION = 1
VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".mpg", ".mpeg", ".mxf", ".wmv"}


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def record_text(**fields: object) -> dict[str, str]:
    return {RECORD: json.dumps({"version": VERSION, **fields})}


def parse_record(text: str | None) -> dict[str, Any]:
    """Empty for a file that is not ours."""
    try:
        return dict(json.loads(text or "{}"))
    except (ValueError, TypeError):
        return {}


def read_record(path: Path) -> dict[str, Any]:
    if is_video(path):
        from .video import read_tags

        return parse_record(read_tags(path).get(RECORD))
    with opened(path) as (file, _):
        return parse_record(file.record)
