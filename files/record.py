"""The JSON record in each file that we write, which says what it holds and what it was made from. No torch."""

import json
from pathlib import Path
from typing import Any

from .exr import read_exr_header
from .images import opened

# The PNG text key and the EXR attribute that hold the record, and its version.
RECORD = "depth_boost"
VERSION = 1


def record_text(**fields: object) -> dict[str, str]:
    return {RECORD: json.dumps({"version": VERSION, **fields})}


def read_record(path: Path) -> dict[str, Any]:
    """Empty for a file that is not ours."""
    if path.suffix.lower() == ".exr":
        text = read_exr_header(path).get(RECORD)
    else:
        with opened(path) as image:
            text = image.info.get(RECORD)
    try:
        return dict(json.loads(text or "{}"))
    except (ValueError, TypeError):
        return {}
