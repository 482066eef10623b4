"""A photo from another place: start at `sheets.py`, and then `rendering.py`."""

from .cameras import checked_plate, whole_camera
from .moves import Move
from .pivots import Pivot, pivot_in, pivot_of
from .pose import Pose
from .stereo import Pair
