"""All that decides which side of a step a pixel is on."""

from .hardening import harden
from .sides import ALPHA_CLASSIFIER, CELL, SIDE_CLASSIFIER, OutlineFinder, Sides, classifier_of
from .snapping import coarsely_snapped, snap
from .steps import STEP_WIDTH, find_steps
from .tiles import find_classifier, near_steps
