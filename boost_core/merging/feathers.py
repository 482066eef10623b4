"""A patch's weight. It does not fall at the image's border, where no other patch takes over."""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor

from ..ops import Box, Size, smoothstep

# It rises over this share of the patch's side.
FEATHER = 0.2


def feathers(boxes: Sequence[Box], canvas: Size, device: torch.device) -> Tensor:
    """(N, 1, h, w), for boxes of one size."""
    down = torch.stack([_ramp(box.height, box.top > 0, box.bottom < canvas.height, device) for box in boxes])
    across = torch.stack([_ramp(box.width, box.left > 0, box.right < canvas.width, device) for box in boxes])
    return down[:, None, :, None] * across[:, None, None]


@lru_cache(maxsize=256)
def _ramp(side: int, rises: bool, falls: bool, device: torch.device) -> Tensor:
    rising = smoothstep(torch.arange(0.5, side, device=device), 0, FEATHER * side)
    weight = rising if rises else torch.ones_like(rising)
    return weight * rising.flip(0) if falls else weight
