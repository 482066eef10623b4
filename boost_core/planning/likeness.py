"""Telling a graded copy of a photo from another photo."""

import torch
from torch import Tensor

from ..errors import DepthBoostError
from ..ops import TINY, Size, gradient, resize

# Coarse enough that grain, sharpening and retouching vanish; fine enough to tell two views of one place apart.
THUMBNAIL = Size(48, 48)
# Each of its cells averages about this many pixels a side, so a large photo costs no more than a small one.
SAMPLES_PER_CELL = 5
# Graded copies score above 0.7. Different photos score below 0.15, or 0.35 between the same black bars.
MIN_LIKENESS = 0.5


def thumbnail_of(image: Tensor) -> Tensor:
    """Of an (H, W, C) image: which way it gets brighter in each cell, which no curve or tint changes much."""
    down, across = (
        max(1, side // (SAMPLES_PER_CELL * cells)) for side, cells in zip(image.shape, THUMBNAIL, strict=False)
    )
    colour = image[::down, ::across, : 3 if image.shape[2] >= 3 else 1].cpu().float()
    grey = resize(colour.mean(2)[None, None], THUMBNAIL)
    slopes = torch.cat(gradient(grey), 1)
    steepness = slopes.norm(dim=1, keepdim=True)
    # Strong edges count no more than typical ones, or a shared horizon or black bars would make two photos alike.
    return slopes / (steepness + steepness.mean() / 2 + grey.abs().mean() / 1000 + TINY)


def check_same_photo(first: Tensor | None, second: Tensor | None, names: str) -> None:
    """Takes two thumbnails. Blank pictures are all alike."""
    if first is None or second is None or max(first.abs().max(), second.abs().max()) < 0.01:
        return
    if torch.cosine_similarity(first.flatten(), second.flatten(), 0).abs() < MIN_LIKENESS:
        raise DepthBoostError(f"{names} come from different photos. Wire the same photo to every stage.")
