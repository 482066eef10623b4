"""A photo and its depth as two soft layers, and a guess at what they hide. Nothing here depends on blur."""

from .hidden import Hidden
from .layering import Layering, Layers

__all__ = ["Hidden", "Layering", "Layers"]
