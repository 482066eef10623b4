"""Video: shots, optical flow and steadying."""

from .shots import find_shots
from .steadying import steady

__all__ = ["find_shots", "steady"]
