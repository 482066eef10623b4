"""Every planning step in turn, over a batch of images."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from torch import Tensor

from ..framing import Framing
from ..ops import one_each
from ..options import Settings
from ..spec import BackendSpec
from .base import plan_base
from .context import Context
from .patches import plan_patches
from .plan import Plan
from .resolution import Resolution, search_resolution


class ImagePlan(NamedTuple):
    """The plans of an image's double estimate and of its patches, of which either may be empty."""

    base: Plan
    patches: Plan
    resolution: Resolution | None = None

    @property
    def whole(self) -> Plan:
        return self.base + self.patches

    def with_framing(self, framing: Framing, thumbnail: Tensor | None = None) -> ImagePlan:
        """A shot's plan, as one frame's."""
        base, patches = (replace(half, framing=framing, thumbnail=thumbnail) for half in (self.base, self.patches))
        return self._replace(base=base, patches=patches)


def plan_contexts(
    contexts: Sequence[Context], spec: BackendSpec, settings: Settings, masks: Sequence[Tensor] = ()
) -> list[ImagePlan]:
    plans: list[ImagePlan] = []
    for context, mask in zip(contexts, masks_for(contexts, masks), strict=True):
        if plans and context.shot is not None and context.shot == plans[-1].base.shot:
            plans.append(plans[-1].with_framing(context.framing, context.thumbnail))
            continue
        resolution = search_resolution(context, spec, settings.starved_percent)
        base = plan_base(resolution, settings.high_view)
        plans.append(ImagePlan(base, plan_patches(context, resolution, base, settings, mask), resolution))
    return plans


def masks_for(contexts: Sequence[Context], masks: Sequence[Tensor]) -> list[Tensor | None]:
    """One mask for each context. A shot has one plan, so its frames get their union."""
    if not masks:
        return [None] * len(contexts)
    each = one_each(masks, len(contexts), "masks")
    unions: dict[int | None, Tensor] = {}
    for context, mask in zip(contexts, each, strict=True):
        if context.shot is not None:
            unions[context.shot] = mask.maximum(unions.get(context.shot, mask))
    return [unions.get(context.shot, mask) for context, mask in zip(contexts, each, strict=True)]
