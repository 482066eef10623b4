"""Video: shots, optical flow, steadying, a shot's range, and focus."""

from .batches import estimate_together, frames_at_once
from .focus import FocusPuller
from .footage import Footage
from .ranges import depth_from_clip, depth_from_frame, share_range
from .shots import find_shots
from .steadying import Spool, Unsteady, steady

__all__ = [
    "FocusPuller",
    "Footage",
    "Spool",
    "Unsteady",
    "depth_from_clip",
    "depth_from_frame",
    "estimate_together",
    "find_shots",
    "frames_at_once",
    "share_range",
    "steady",
]
