"""Occlusion-aware depth of field."""

from .camera import Defocused, develop, exact_scene_of, focus_in, scene_of
from .coding import Coding, Curve
from .optics import Optics
from .scene import Scene
