"""Video: shots, optical flow, steadying, a shot's range, and focus."""

from .focus import Autofocus, FocusPuller
from .footage import Footage
from .ranges import depth_from_clip, depth_from_frame, share_range
from .shots import Shot, find_shots, spread_over
from .steadying import Spool, UnsteadyFrame, steady
