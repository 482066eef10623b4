"""Every setting, with its default, range and help. Flags, widgets and checks come from here. No torch."""

from .boosting import PRESETS, WRAPS, Boosting, Settings, settings_of
from .declaring import Option
from .depth import DepthFile, DepthPicture, FileKind, Saving
from .lens import MAX_SEED, Aperture, Focusing, Following, Lens, following_of
from .tools import DepthRange, Edit, Hint, Relief
from .views import LAYOUTS, Parallax, Pivoting, Stereo
