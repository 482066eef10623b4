"""What boosting carries from step to step, besides the result."""

from dataclasses import dataclass

from torch import Tensor

from ..depth_map import DepthMap
from ..planning import Plan
from ..spec import Kind


@dataclass(frozen=True)
class Draft:
    """A map between levels, (1, 1, h, w) at the last level's size. Near is large, whatever the kind.

    origin: what the first level started from: the whole view, or the user's own map, cleaned.
    own: that own map as it came. The other maps are of the picture that the network is shown.
    plan: the levels merged so far.
    """

    values: Tensor
    origin: Tensor
    kind: Kind
    plan: Plan
    own: Tensor | None = None

    @property
    def has_patches(self) -> bool:
        """Whether anything has been merged into the origin."""
        return len(self.plan.levels) > (1 if self.own is None else 0)


@dataclass(frozen=True)
class Boosted(DepthMap):
    """A result that can still be weakened, or refined further.

    origin: the (1, 1, h, w) map that boosting started from, in the same units. from_own: it was the user's.
    shares_range: whether its quantiles are its shot's, not its own.
    has_backdrop: whether it, and every other map of its shot, confirms the picture's plain backdrop.
    draft: if this is a double estimate, what patches carry on from.
    """

    origin: Tensor
    from_own: bool = False
    shares_range: bool = False
    has_backdrop: bool = False
    draft: Draft | None = None
