"""Step one: choosing which views of an image the network is shown."""

from .base import plan_base
from .context import Context, find_context
from .images import ImagePlan, masks_for, plan_contexts
from .likeness import thumbnail_of
from .patches import plan_patches
from .plan import Level, Patch, Plan, cost_in_words, overspending_in_words, spent_in_words
from .pruning import Pruner, pruned
from .resolution import Resolution, search_resolution, starved
