"""All that decides which side of a step a pixel is on."""

from .hardening import harden
from .sides import ALPHA_RULE, CELL, SIDE_RULE, OutlineFinder, Sides, rule_of
from .snapping import coarsely_snapped, snap
from .tiles import find_rule, near_steps
