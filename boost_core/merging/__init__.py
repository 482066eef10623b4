"""Step three: merging estimates into one map, level by level. It never calls a depth network."""

from .closed_form import match, merge_closed_form
from .draft import Boosted, Draft, Origin, draft_of, resumable
from .finishing import finish, reframed
from .levels import merge
from .merger import Merger, PatchBatch
from .own_base import own_draft
from .strength import with_strength
from .terraces import without_levels
