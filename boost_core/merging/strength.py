"""Keeping less of what boosting added."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ..depth_map import DepthMap, quantiles_of
from ..errors import DepthBoostError
from ..ops import Size, home_of, one_each, resize, resize_depth
from ..options import Boosting
from .draft import Boosted, Resumable


def with_strength(
    maps: Sequence[DepthMap], strength: float, masks: Sequence[Tensor] = (), device: torch.device | None = None
) -> list[Boosted]:
    """From the map that boosting started from, at 0, to the boosted one, at 1. Masks are (1, 1, h, w) in 0..1."""
    Boosting.check(strength=strength)
    limits = one_each(masks or [None], len(maps), "masks")
    return [
        _weakened(depth, strength, mask, device or torch.device("cpu"))
        for depth, mask in zip(maps, limits, strict=True)
    ]


def _weakened(depth: DepthMap, strength: float, mask: Tensor | None, device: torch.device) -> Boosted:
    if not isinstance(depth, Boosted):
        raise DepthBoostError(
            "This depth map has not been boosted, so it has no added detail to weaken. "
            "Put Detail Strength after a boosting node, and before Depth Edit."
        )
    if strength == 1 and mask is None:
        return depth

    def blend(origin: Tensor, boosted: Tensor, mask: Tensor | None) -> Tensor:
        size = Size.of(boosted.shape)
        home = home_of(size, device)
        share = strength if mask is None else strength * resize(mask.to(home), size)
        return torch.lerp(resize_depth(origin.to(home), size), boosted.to(home), share).to(boosted.device)

    values = blend(depth.origin.values, depth.values[None, None], mask)[0, 0]
    if isinstance(depth, Resumable):
        draft = depth.draft
        framed = None if mask is None else draft.plan.framing.framed(mask)
        depth = replace(depth, draft=replace(draft, values=blend(draft.origin, draft.values, framed)))
    return replace(depth, values=values, quantiles=depth.quantiles if depth.shot else quantiles_of(values))
