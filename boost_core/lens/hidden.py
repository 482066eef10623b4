"""Guessing what lies behind a blurred foreground, whose edge a lens sees through."""

import math

from torch import Tensor

from ..ops import Size, blur, cell_means, dilate, push_pull

# The guess is smooth, so it is made on cells of two pixels, or of this share of the short side if that is more.
CELL_SHARE = 1 / 540


def guess_hidden(canvas: Tensor, hidden: Tensor, image: Size, radius: float) -> Tensor:
    """A coarse (1, C, h, w) spread of a premultiplied canvas from where it is not `hidden`.

    It reaches as far as a lens can see behind an edge, which is the largest blur `radius`.
    """
    cell = 2 ** max(1, round(CELL_SHARE * min(image)).bit_length() - 1)
    # Every pixel of the finest cells is sampled, and four of a larger one.
    step = cell // 2
    known = cell_means(canvas[..., ::step, ::step] * ~hidden[..., ::step, ::step], 2)
    return push_pull(known) * blur(dilate((known[:, -1:] > 0).float(), math.ceil(radius / cell)), 0.7)
