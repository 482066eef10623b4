"""Finding a clip's cuts, and the context that each shot's frames share."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor

from ..ops import Size, view
from ..planning import Context, find_context
from .flow import follow

# Cuts are looked for at this long side.
CUT_SIDE = 128
# It is a cut when less than this share of the picture matches the frame before.
CUT_SHARE = 0.4
# A shot's context is taken from at most this many of its frames.
CONTEXT_FRAMES = 8


def clip_contexts(pictures: Sequence[Tensor], threshold: float) -> list[Context]:
    """One context for each frame; the frames of a shot share one object."""
    small = (view(picture, Size.of(picture.shape).within(CUT_SIDE)) for picture in pictures)
    cuts = [index for index, pair in enumerate(pairwise(small), 1) if follow(*pair)[1].mean() < CUT_SHARE]
    contexts = []
    for shot, (start, end) in enumerate(pairwise([0, *cuts, len(pictures)])):
        indices = range(start, end, math.ceil((end - start) / CONTEXT_FRAMES))
        sample = [find_context(pictures[index], threshold) for index in indices]
        density = torch.stack([context.density for context in sample]).mean(0)
        contexts += [replace(sample[len(sample) // 2], density=density, shot=shot)] * (end - start)
    return contexts
