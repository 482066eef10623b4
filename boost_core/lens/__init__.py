"""Occlusion-aware depth of field."""

from .camera import Defocused, develop
from .optics import Optics
