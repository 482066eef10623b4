"""Pictures that are not plain photos: bars, plain backdrops, transparency and wrapping."""

from .borders import find_content
from .cutouts import on_grey
from .frame import Framing

__all__ = ["Framing", "find_content", "on_grey"]
