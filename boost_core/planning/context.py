"""The paper's section 4: image edges as a stand-in for the cues that a network needs."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import Size, luma, resize, stretch, view
from ..settings import EDGE_THRESHOLD

# Edges are found at no more than this long side, so that a photo's plan does not depend on its megapixels.
WORKING_SIDE = 1536
# Edge density is kept at this long side: far finer than any patch, and small enough to keep for every frame.
DENSITY_SIDE = 384
# The Sobel response to a step of three grey levels. Anything weaker is noise or banding, even in a blank image.
NOISE_FLOOR = 12 / 255


@dataclass(frozen=True)
class Context:
    """edges: where the gradient is strong, as bool on a square grid. density: edge mass, in the image's aspect.

    Both are (1, 1, h, w) on the CPU, so that every device makes the same plan.
    shot: in a clip, the number of the shot whose frames share this context.
    """

    image: Size
    edges: Tensor
    density: Tensor
    shot: int | None = None


def find_context(picture: Tensor, threshold: float = EDGE_THRESHOLD) -> Context:
    image = Size.of(picture.shape)
    working = image.within(WORKING_SIDE)
    gradient = _sobel(luma(view(picture, working)))
    square = F.interpolate(gradient, (min(working),) * 2, mode="bilinear")
    edges = (stretch(square) >= threshold) & (square > NOISE_FLOOR)
    typical = gradient.sum() / gradient.count_nonzero().clamp(min=1)
    cut = max(typical.item() * threshold / EDGE_THRESHOLD, NOISE_FLOOR)
    return Context(image, edges, resize(F.threshold(gradient, cut, 0), working.within(DENSITY_SIDE)))


def _sobel(grey: Tensor) -> Tensor:
    padded = F.pad(grey, (1, 1, 1, 1), mode="replicate")
    down, across = padded[..., 2:, :] - padded[..., :-2, :], padded[..., 2:] - padded[..., :-2]
    down = down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:]
    across = across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :]
    return torch.add(down.abs_(), across.abs_())
