"""Depth files: start at `maps.py`."""
