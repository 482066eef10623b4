"""Scoring depth maps. Needs the `evaluate` extra."""
