"""The JSON record in each file that we write, which says what it holds and what it was made from. No torch."""

import json
from pathlib import Path
from typing import Any

from .images import opened
from .photo import RECORD

VERSION = 1


def record_text(**fields: object) -> dict[str, str]:
    return {RECORD: json.dumps({"version": VERSION, **fields})}


def parse_record(text: str | None) -> dict[str, Any]:
    """Empty for a file that is not ours."""
    try:
        return dict(json.loads(text or "{}"))
    except (ValueError, TypeError):
        return {}


def read_record(path: Path) -> dict[str, Any]:
    with opened(path) as (file, _):
        return parse_record(file.record)
