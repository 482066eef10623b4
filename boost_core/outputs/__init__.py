"""What a finished map is turned into."""

from .edits import edited
from .grey import hint_size, to_grey
from .masks import to_mask
from .previews import (
    colourise,
    preview_size,
    show_context,
    show_depth,
    show_image,
    show_picture,
    show_plan,
    show_raw,
    show_starved,
    show_views,
)
from .relief import to_height, to_normals
