"""The plan of the patches that refine a base."""

from torch import Tensor

from ..errors import DepthBoostError
from ..ops import Size, resize
from ..options import Settings
from . import budget_patches, paper_patches
from .context import Context
from .likeness import check_same_photo
from .plan import Plan
from .resolution import Resolution


def plan_patches(
    context: Context, resolution: Resolution, base: Plan, settings: Settings, mask: Tensor | None = None
) -> Plan:
    """`base` is the double estimate's plan, which the budget also pays for. `mask` is (1, 1, h, w) in 0..1."""
    if not context.framing == resolution.context.framing == base.framing:
        raise DepthBoostError(
            f"The context ({context.framing.image}), the resolution ({resolution.context.framing.image}) and the base "
            f"({base.image}) were made for different images. Use one image for every step."
        )
    check_same_photo(context.thumbnail, resolution.context.thumbnail, "The context and the resolution")
    check_same_photo(context.thumbnail, base.thumbnail, "The context and the base")
    density = context.density
    if mask is not None:
        density = density * resize(context.framing.framed(mask), Size.of(density.shape))
    budget = settings.budget - base.cost
    if settings.selection == "paper":
        levels = paper_patches.choose_levels(density, resolution, budget)
    else:
        levels = budget_patches.choose_levels(density, resolution, base.levels[-1], budget)
    return Plan(context.framing, resolution.spec, levels, context.shot, context.thumbnail)
