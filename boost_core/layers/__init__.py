"""A photo and its depth as two soft layers, and a guess at what they hide. Nothing here depends on blur."""

from .layering import Layering
