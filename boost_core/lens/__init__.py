"""Occlusion-aware depth of field."""
