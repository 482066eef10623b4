"""Step two: running the network over the views of a plan."""

from .backend import Backend
from .batches import estimate_together, pictures_at_once
from .crops import Estimates, Estimator, cut_crops, estimate, oriented
from .spending import Spending
