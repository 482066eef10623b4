"""The paper's section 4: image edges as a stand-in for the cues that a network needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import torch
import torch.nn.functional as F
from torch import Tensor

from ..framing import Framing, find_backdrop, find_content
from ..notices import notify
from ..ops import Box, Pictures, Size, luma, resize, stretch, view
from ..settings import EDGE_THRESHOLD, WRAPS, Settings
from .likeness import thumbnail_of

# Edges are found at no more than this long side, so that a photo's plan does not depend on its megapixels.
WORKING_SIDE = 1536
# Edge density is kept at this long side: far finer than any patch, and small enough to keep for every frame.
DENSITY_SIDE = 384
# The Sobel response to a step of three grey levels. Anything weaker is noise or banding, even in a blank image.
NOISE_FLOOR = 12 / 255
# A shot's context is taken from at most this many of its frames.
SAMPLED_FRAMES = 8


@dataclass(frozen=True)
class Context:
    """edges: where the gradient is strong, as bool on a square grid. density: edge mass, in the image's aspect.

    Both are (1, 1, h, w) on the CPU, so that every device makes the same plan.
    shot: in a clip, the number of the shot whose frames share this context.
    thumbnail: by which a later stage knows the photo.
    """

    framing: Framing
    edges: Tensor
    density: Tensor
    shot: int | None = None
    thumbnail: Tensor | None = None

    @property
    def image(self) -> Size:
        """The size of the picture that the network is shown."""
        return self.framing.size


def find_contexts(
    pictures: Pictures, frames: Sequence[int], settings: Settings, shot: int | None = None
) -> list[Context]:
    """One context for each of the frames, which share their bars, their backdrop, their edges and so their plan."""
    wraps, whole = WRAPS[settings.wrap], Box(0, 0, *pictures.size)
    framings = {
        index: Framing(pictures.size, whole, wraps, settings.flatten_blanks, alpha=pictures.alpha(index))
        for index in frames
    }
    sampled = frames[:: math.ceil(len(frames) / SAMPLED_FRAMES)]
    if settings.flatten_blanks:
        content = reduce(
            Box.around, (find_content(framings[index].opaque(pictures[index]), wraps) for index in sampled)
        )
        if content != whole:
            notify("Bars were left out, and made flat and far. Turn flatten_blanks off to keep them.")
        backdrop = find_backdrop(
            [replace(framings[index], content=content).shown(pictures[index]) for index in sampled]
        )
        framings = {index: replace(framing, content=content, backdrop=backdrop) for index, framing in framings.items()}
    edges, densities = zip(
        *(_edges(framings[index].shown(pictures[index]), settings.threshold) for index in sampled), strict=True
    )
    density = torch.stack(densities).mean(0)
    return [
        Context(framing, edges[len(edges) // 2], density, shot, thumbnail_of(pictures.images[index]))
        for index, framing in framings.items()
    ]


def _edges(picture: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
    working = Size.of(picture.shape).within(WORKING_SIDE)
    gradient = _sobel(luma(view(picture, working)))
    square = F.interpolate(gradient, (min(working),) * 2, mode="bilinear")
    edges = (stretch(square) >= threshold) & (square > NOISE_FLOOR)
    typical = gradient.sum() / gradient.count_nonzero().clamp(min=1)
    cut = max(typical.item() * threshold / EDGE_THRESHOLD, NOISE_FLOOR)
    return edges, resize(F.threshold(gradient, cut, 0), working.within(DENSITY_SIDE))


def _sobel(grey: Tensor) -> Tensor:
    padded = F.pad(grey, (1, 1, 1, 1), mode="replicate")
    down, across = padded[..., 2:, :] - padded[..., :-2, :], padded[..., 2:] - padded[..., :-2]
    down = down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:]
    across = across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :]
    return torch.add(down.abs_(), across.abs_())
