"""The paper's section 5: how large an image can get before the network runs out of context."""

from dataclasses import dataclass

import torch.nn.functional as F
from torch import Tensor

from ..options import Settings
from ..spec import BackendSpec
from .context import Context

# The paper's R_max.
MAX_RESOLUTION = 3000
# Nothing is enlarged by more than this: beyond it there is only blur to look at.
MAX_ENLARGEMENT = 3
# The search works on a grid with cells of this many pixels.
CELL = 32
# The cap on the paper's base resolution adjustment.
MAX_ADJUSTMENT = 5


@dataclass(frozen=True)
class Resolution:
    """r0, rx: the long sides at which no pixel, and x percent of pixels, are out of reach of every edge.

    adjustment: the paper's factor on the base's size for images whose edges gather in a small part.
    """

    context: Context
    spec: BackendSpec
    r0: int
    rx: int
    adjustment: float


def search_resolution(context: Context, spec: BackendSpec, percent: float = Settings.starved_percent) -> Resolution:
    field = spec.native_size
    sides = range(field, min(MAX_RESOLUTION, MAX_ENLARGEMENT * max(context.image)), field // 2)
    edges = context.edges.float()
    shares = {side: starved(edges, side, field).mean().item() for side in sides}

    def largest(allowed: float) -> int:
        failures = [side for side, share in shares.items() if 100 * share > allowed]
        return max([field, *(side for side in sides if side < min(failures, default=MAX_RESOLUTION))])

    # The adjustment is the paper's, from R_20 whatever x is; otherwise it would cancel every change of x.
    r20 = largest(Settings.starved_percent)
    near_edges = 1 - starved(edges, r20, field // 4).mean().item()
    adjustment = min(max(1, MAX_RESOLUTION / (4 * max(near_edges, 1e-6) * r20)), MAX_ADJUSTMENT)
    return Resolution(context, spec, largest(0), largest(percent), adjustment)


def starved(edges: Tensor, side: int, field: int) -> Tensor:
    """1 in the cells that have no edge inside a window of `field` pixels, when the image is `side` pixels across."""
    cells = max(1, side // CELL)
    window = max(1, field // CELL)
    pooled = F.adaptive_max_pool2d(edges, cells)
    before = window // 2
    return 1 - F.max_pool2d(F.pad(pooled, (before, window - 1 - before) * 2), window, stride=1)
