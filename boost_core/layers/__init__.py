"""A photo and its depth as two soft layers, and a guess at what they hide. Nothing here depends on blur or on a view."""

from .coding import Coding, Curve
from .given import exact_scene_of, focus_in, scene_of
from .layering import Layering
from .scene import Scene, as_planes
