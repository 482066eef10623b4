"""Pictures that are not plain photos: bars, plain backdrops, transparency and wrapping."""

from .backdrop import find_backdrop
from .bars import find_content
from .cutouts import on_grey
from .frame import Framing
