"""A photo and its depth as two soft layers, and a guess at what they hide. It knows neither blur nor views."""

from .coding import Coding, Curve
from .given import exact_scene_of, focus_in, scene_of
from .layering import Layering, Layers
from .scene import Scene, as_image, as_planes
