"""Video: shots, optical flow and steadying."""

from .shots import clip_contexts
from .steadying import steady

__all__ = ["clip_contexts", "steady"]
