"""From the last level's draft to inverse depth at exactly the image's size."""

import math
from dataclasses import replace

import torch
from torch import Tensor

from ..depth_map import quantiles_of, to_inverse_depth
from ..errors import DepthBoostError
from ..framing import Framing
from ..ops import Size, resize_depth
from ..outlines import OutlineFinder, snap
from .distances import at_own_distances
from .draft import Boosted, Draft, Origin
from .own_base import onto_own


def finish(draft: Draft, picture: Tensor, finder: OutlineFinder | None) -> Boosted:
    """`picture` is as the network was shown it. Without a `finder`, the map is only enlarged."""
    size = Size.of(picture.shape)
    values = draft.values
    origin = draft.origin.to(draft.values.device)
    if draft.has_patches:
        values = _within_the_whole_view(values, origin)
        if draft.kind == "metric depth":
            values = _within_the_whole_view(at_own_distances(values, origin), origin)
    values, origin = (to_inverse_depth(each, draft.kind, origin) for each in (values, origin))
    if not all(map(math.isfinite, torch.stack(values.aminmax()).tolist())):
        raise DepthBoostError("The network returned NaN or infinite depth. Set its precision to float32.")
    full = snap(values, picture, finder) if finder else resize_depth(values, size)
    own = draft.own
    if own is None:
        result = full[0, 0].cpu()
        return Boosted(result, quantiles_of(result), Origin(origin.cpu()), metric=draft.kind == "metric depth")
    result = onto_own(draft, full)[0, 0].cpu()
    if own.metric:
        result = _within_the_whole_view(result, own.values)
    start = Origin(own.values[None, None], is_own=True)
    return Boosted(result, quantiles_of(result), start, metric=own.metric, farthest_surface=own.farthest_surface)


def _within_the_whole_view(values: Tensor, origin: Tensor) -> Tensor:
    """A patch has no way to know that anything lies beyond the whole view's farthest place, such as its sky."""
    return values.maximum(origin.min())


def reframed(depth: Boosted, framing: Framing, picture: Tensor, has_backdrop: bool = False) -> Boosted:
    """The map of the picture that the network was shown, as the map of `picture`, which came."""
    shown = framing.shown(picture) if has_backdrop else None
    finished = depth.values[None, None]
    origin = depth.origin
    values = framing.restored(finished, depth.range(0), shown)
    if values is finished:
        return depth
    if not origin.is_own:
        limits = depth.range(0) if depth.shot else (origin.values.min().item(), origin.values.max().item())
        origin = Origin(depth.in_same_units(framing.restored(resize_depth(origin.values, depth.size), limits, shown)))
    values = depth.in_same_units(values)
    quantiles = quantiles_of(values[0, 0])
    if depth.shot:
        quantiles = torch.cat([quantiles[:1].minimum(depth.quantiles[:1]), depth.quantiles[1:]])
    return replace(depth, values=values[0, 0], quantiles=quantiles, origin=origin)
