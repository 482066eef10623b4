"""What boosting carries from step to step, and what a result keeps of that."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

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
    own: DepthMap | None = None

    @property
    def has_patches(self) -> bool:
        """Whether anything has been merged into the origin."""
        return len(self.plan.levels) > (1 if self.own is None else 0)


class Origin(NamedTuple):
    """The (1, 1, h, w) map that boosting started from, in the result's units. is_own: it was the user's."""

    values: Tensor
    is_own: bool = False


@dataclass(frozen=True)
class Boosted(DepthMap):
    """A map whose boost can be weakened."""

    origin: Origin


@dataclass(frozen=True)
class Resumable(Boosted):
    """A double estimate: patches carry on from its draft."""

    draft: Draft = field(kw_only=True)


def resumable(depth: Boosted, draft: Draft) -> Resumable:
    return Resumable(**vars(depth), draft=replace(draft, values=draft.values.cpu(), origin=draft.origin.cpu()))


def draft_of(depth: DepthMap | None) -> Draft | None:
    return depth.draft if isinstance(depth, Resumable) else None
