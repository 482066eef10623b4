"""All that decides which side of a step a pixel is on."""

from .hardening import harden
from .snapping import colour_separator, snap

__all__ = ["colour_separator", "harden", "snap"]
