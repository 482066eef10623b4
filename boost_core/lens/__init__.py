"""Occlusion-aware depth of field."""

from .aperture import MAX_BLADES, Aperture
from .camera import Defocused, Focus, develop, expose, expose_in_pixels
from .settings import GRAIN, MAX_BLUR_PERCENT, MAX_HIGHLIGHT_RECOVERY, MAX_SEED, MAX_SIDE_BLUR, ROUND, Lens
