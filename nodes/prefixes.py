"""From the prefix typed into a node to one that is a legal path on every system."""

import re
from datetime import datetime

from ..boost_core.errors import DepthBoostError
from ..files.atomic import shortened
from ..files.windows_names import DEVICE, ILLEGAL

UNNAMED = "depth"
# What ComfyUI's frontend understands in %date:...%. A doubled letter has a leading zero.
DATE_FIELD = re.compile(r"yyyy|yy|MM?|dd?|hh?|mm?|ss?")
DATE_PARTS = {"M": "month", "d": "day", "h": "hour", "m": "minute", "s": "second"}


def usable_prefix(prefix: str, now: datetime) -> str:
    """folder/name, the same on any system, so that a shared workflow saves alike everywhere."""
    dated = re.sub(r"%date:([^%]*)%", lambda match: _formatted(now, match[1]), prefix).replace("\\", "/")
    *folders, name = (part.strip() for part in dated.split("/"))
    if re.match("/|[A-Za-z]:/", dated) or ".." in (*folders, name):
        raise leads_out(prefix)
    # Windows drops the dots and spaces that end a name.
    *folders, name = (shortened(ILLEGAL.sub("_", part)).rstrip(". ") for part in (*folders, name))
    return "/".join(DEVICE.sub(r"\1_", part) for part in (*folders, name or UNNAMED) if part)


def leads_out(prefix: str) -> DepthBoostError:
    return DepthBoostError(f"The prefix {prefix!r} leads out of ComfyUI's output folder. Use a name such as depth/map.")


def _formatted(now: datetime, pattern: str) -> str:
    def value(field: re.Match[str]) -> str:
        letters = field[0]
        if letters[0] == "y":
            return str(now.year)[-len(letters) :]
        return str(getattr(now, DATE_PARTS[letters[0]])).zfill(len(letters))

    return DATE_FIELD.sub(value, pattern)
