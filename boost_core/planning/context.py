"""The paper's section 4: image edges as a stand-in for the cues that a network needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import torch
import torch.nn.functional as F
from torch import Tensor

from ..framing import Framing, find_backdrop, find_content, on_grey
from ..notices import notify
from ..ops import Box, Pictures, Size, luma, resize, stretch, view
from ..options import WRAPS, Settings
from .likeness import thumbnail_of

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


def find_context(pictures: Pictures, samples: Sequence[int], settings: Settings, shot: int | None = None) -> Context:
    """Of one picture, or of a few frames of a shot, which share their bars, backdrop and edges, and so their plan."""
    wraps = WRAPS[settings.wrap]
    whole = Box(0, 0, *pictures.size)
    shared = Framing(pictures.size, whole, wraps, settings.flatten_blanks)
    alphas = {index: pictures.alpha(index) for index in samples}

    def shown(index: int) -> Tensor:
        return replace(shared, alpha=alphas[index]).shown(pictures[index])

    if settings.flatten_blanks:
        contents = (find_content(on_grey(pictures[index], alphas[index]), wraps) for index in samples)
        shared = replace(shared, content=reduce(Box.around, contents))
        if shared.content != whole:
            notify("Bars were left out, and made flat and far. Turn flatten_blanks off to keep them.")
        shared = replace(shared, backdrop=find_backdrop(list(map(shown, samples))))
    edges, densities = zip(*(_edges(shown(index), settings.threshold) for index in samples), strict=True)
    framing = replace(shared, alpha=alphas[samples[0]])
    thumbnail = thumbnail_of(pictures.images[samples[0]])
    return Context(framing, edges[len(edges) // 2], torch.stack(densities).mean(0), shot, thumbnail)


def _edges(picture: Tensor, threshold: float) -> tuple[Tensor, Tensor]:
    working = Size.of(picture.shape).within(WORKING_SIDE)
    gradient = _sobel(luma(view(picture, working)))
    square = F.interpolate(gradient, (min(working),) * 2, mode="bilinear")
    edges = (stretch(square) >= threshold) & (square > NOISE_FLOOR)
    typical = gradient.sum() / gradient.count_nonzero().clamp(min=1)
    cut = max(typical.item() * threshold / Settings.threshold, NOISE_FLOOR)
    return edges, resize(F.threshold(gradient, cut, 0), working.within(DENSITY_SIDE))


def _sobel(grey: Tensor) -> Tensor:
    padded = F.pad(grey, (1, 1, 1, 1), mode="replicate")
    down = padded[..., 2:, :] - padded[..., :-2, :]
    across = padded[..., 2:] - padded[..., :-2]
    down = down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:]
    across = across[..., :-2, :] + 2 * across[..., 1:-1, :] + across[..., 2:, :]
    return torch.add(down.abs_(), across.abs_())
