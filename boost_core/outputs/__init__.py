"""What a finished map is turned into."""

from .grey import FITS, MAX_RADIUS_PERCENT, to_grey
from .masks import to_mask
from .previews import (
    colourise,
    preview_size,
    show_context,
    show_depth,
    show_picture,
    show_plan,
    show_raw,
    show_starved,
    show_views,
)

__all__ = [
    "FITS",
    "MAX_RADIUS_PERCENT",
    "colourise",
    "preview_size",
    "show_context",
    "show_depth",
    "show_picture",
    "show_plan",
    "show_raw",
    "show_starved",
    "show_views",
    "to_grey",
    "to_mask",
]
