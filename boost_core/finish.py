"""From the last level's draft to inverse depth at exactly the image's size."""

from dataclasses import replace

import torch
from torch import Tensor

from .calm import calm
from .depth_map import DepthMap, Draft, to_inverse_depth
from .errors import DepthBoostError, check_range
from .filters import TINY, blur, dilate, erode, resize, resize_depth, smoothstep, span_of
from .geometry import Size
from .plan import Plan
from .snap import snap
from .strips import in_strips
from .tiling import whole_view

# An own map's edge is its own to keep when it rises by this share of the range...
OWN_STEP_HEIGHTS = (0.01, 0.03)
# ...and this share of that rise happens within a pixel and a half of its middle.
OWN_STEP_SHARPNESS = (0.7, 0.9)
# How far a patch's version of the same edge may lie, in pixels of the last level.
OWN_STEP_MARGIN = 5


def finish(draft: Draft, picture: Tensor, snap_edges: bool) -> DepthMap:
    size = Size.of(picture.shape)
    origin = draft.origin.to(draft.values.device)
    values = draft.values
    if len(draft.plan.levels) > (0 if draft.own else 1):
        values = calm(values, origin)
    values = to_inverse_depth(values, draft.kind)
    full = snap(values, picture) if snap_edges else resize_depth(values, size)
    if draft.own:
        full = _onto_own(resize_depth(origin, size), full, Size.of(values.shape))
    if not torch.stack(full.aminmax()).isfinite().all():
        raise DepthBoostError("The network returned NaN or infinite depth. Set its precision to float32.")
    return DepthMap.of(full[0, 0], to_inverse_depth(origin, draft.kind))


def pause(draft: Draft, picture: Tensor) -> DepthMap:
    """A map to look at or use now, from which `resume` can carry on as if nothing had been finished."""
    kept = replace(draft, values=draft.values.cpu(), origin=draft.origin.cpu())
    return replace(finish(draft, picture, snap_edges=False), draft=kept)


def resume(base: DepthMap, plan: Plan) -> Draft:
    """The draft that `plan` is merged into. Patches carry on from a double estimate; all else is an own map."""
    if base.draft and plan.levels[:1] != (whole_view(plan.image, plan.spec),):
        base.draft.plan.check_image(plan.image)
        return base.draft
    base.check_image(plan.image)
    values = base.values[None, None]
    return Draft(values, values, "inverse depth", replace(plan, levels=()), own=True)


def _onto_own(own: Tensor, boosted: Tensor, working: Size) -> Tensor:
    """Adds what boosting changed to the full-size map, except on steps that it already has sharper."""
    size = Size.of(own.shape)
    span = span_of(own)

    def sharp_steps(strip: Tensor) -> Tensor:
        rise, wide_rise = (dilate(strip, radius) - erode(strip, radius) for radius in (1, 3))
        return smoothstep(rise / (wide_rise + TINY), *OWN_STEP_SHARPNESS) * smoothstep(rise / span, *OWN_STEP_HEIGHTS)

    margin = max(3, round(OWN_STEP_MARGIN * size.height / working.height))
    kept = in_strips(lambda strip: dilate(sharp_steps(strip), 2 * margin), own, axis=2, margin=2 * margin + 3)
    change = boosted - resize_depth(resize_depth(own, working), size)
    return change.mul_(1 - blur(kept, margin / 2)).add_(own)


def with_strength(depth: DepthMap, strength: float, mask: Tensor | None = None) -> DepthMap:
    """From the map that boosting started from, at 0, to the boosted one, at 1. `mask` is (1, 1, h, w) in 0..1."""
    check_range("strength", strength, 0, 1)
    if depth.origin is None:
        raise DepthBoostError("This depth map has not been boosted, so it has no added detail to weaken.")
    if strength == 1 and mask is None:
        return depth
    share = torch.tensor(float(strength)) if mask is None else strength * resize(mask, depth.size)[0, 0]
    values = resize_depth(depth.origin, depth.size)[0, 0].lerp(depth.values, share)
    weakened = DepthMap.of(values, depth.origin)
    return replace(weakened, quantiles=depth.quantiles, shot=depth.shot) if depth.shot is not None else weakened
