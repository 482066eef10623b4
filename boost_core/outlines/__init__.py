"""All that decides which side of a step a pixel is on."""

from .hardening import harden
from .sides import ALPHA_RULE, CELL, RULE_CHANNELS, SIDE_RULE, OutlineFinder, Sides, rule_of
from .snapping import coarsely_snapped, snap
from .tiles import find_rule, near_steps

__all__ = [
    "ALPHA_RULE",
    "CELL",
    "RULE_CHANNELS",
    "SIDE_RULE",
    "OutlineFinder",
    "Sides",
    "coarsely_snapped",
    "find_rule",
    "harden",
    "near_steps",
    "rule_of",
    "snap",
]
