"""Occlusion-aware depth of field."""

from .aperture import MAX_BLADES, Aperture
from .camera import MAX_BLUR_PERCENT, Defocused, defocus, depth_of_field

__all__ = ["MAX_BLADES", "MAX_BLUR_PERCENT", "Aperture", "Defocused", "defocus", "depth_of_field"]
