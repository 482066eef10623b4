"""The JSON record in each file that we write, which says what it holds and what it was made from. No torch."""

import json
from typing import Any

# The record's PNG text key and EXR attribute. In a JPEG's comment and a TIFF's Software tag, it is the first word.
RECORD = "depth_boost"
VERSION = 1


def record_text(**fields: object) -> dict[str, str]:
    return {RECORD: json.dumps({"version": VERSION, **fields})}


def parse_record(text: str | None) -> dict[str, Any]:
    """Empty for a file that is not ours."""
    try:
        return dict(json.loads(text or "{}"))
    except ValueError, TypeError:
        return {}


def record_in(remark: str) -> str | None:
    name, _, text = remark.partition(" ")
    return text if name == RECORD else None
