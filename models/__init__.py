"""Depth and merge networks, and finding and loading their files."""
