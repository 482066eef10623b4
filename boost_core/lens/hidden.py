"""Guessing what lies behind a blurred foreground, whose edge a lens sees through."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import TINY, Size, blur, resize

# The guess is smooth, so it is made on cells of two pixels, or of this share of the short side if that is more.
CELL_SHARE = 1 / 540
# A cell with this share of it visible counts as known: the nearest visible pixels are the best guess.
KNOWN_SHARE = 0.05


def guess_hidden(canvas: Tensor, hidden: Tensor) -> Tensor:
    """A coarse, opaque (1, C, h, w) spread of a premultiplied (H, W, C) canvas from where it is not `hidden`."""
    cell = 2 ** max(1, round(CELL_SHARE * min(hidden.shape)).bit_length() - 1)
    # Every pixel of the finest cells is sampled, and four of a larger one.
    step = cell // 2
    visible = canvas[::step, ::step] * ~hidden[::step, ::step, None]
    return _push_pull(F.avg_pool2d(visible[None].permute(0, 3, 1, 2), 2, ceil_mode=True).contiguous())


def _push_pull(known: Tensor) -> Tensor:
    known = known / known[:, -1:].clamp(min=KNOWN_SHARE)
    if max(known.shape[2:]) == 1:
        return known / known[:, -1:].clamp(min=TINY)
    around = resize(_push_pull(F.avg_pool2d(blur(known, 0.7), 2, ceil_mode=True)), Size.of(known.shape))
    return torch.addcmul(known, around, 1 - known[:, -1:])
