"""Between a picture as it came and the picture that the network is shown."""

from dataclasses import dataclass, field

import torch
import torch.nn.functional as F
from torch import Tensor

from ..depth_map import VOID_GAP
from ..errors import DepthBoostError
from ..ops import Box, Size, resize_depth, smoothstep
from .backdrop import Colour, flatten_backdrop, lies_behind
from .cutouts import cut_out, on_grey

# A picture that wraps is shown with this share of its other end beyond each edge, and the two copies are cross-faded.
WRAP_MARGIN = 1 / 8


@dataclass(frozen=True)
class Framing:
    """image: the size that came. content: its part inside any bars. wraps: down, and across.

    backdrop: the colour of a plain one, if the picture or its whole shot has one.
    alpha: uint8 (1, 1, H, W), if any pixel is transparent.
    """

    image: Size
    content: Box
    wraps: tuple[bool, bool] = (False, False)
    flatten_blanks: bool = False
    backdrop: Colour | None = None
    alpha: Tensor | None = field(default=None, compare=False, repr=False)

    @property
    def margins(self) -> Size:
        return Size(*(round(WRAP_MARGIN * side) * wraps for side, wraps in zip(self.image, self.wraps, strict=True)))

    @property
    def size(self) -> Size:
        """Of the picture that the network is shown."""
        return Size(*(side + 2 * margin for side, margin in zip(self.content.size, self.margins, strict=True)))

    def check_image(self, size: Size) -> None:
        if size != self.image:
            raise DepthBoostError(
                f"The plan was made for a {self.image} image, but this one is {size}. Use one image for every step."
            )

    def shown(self, picture: Tensor) -> Tensor:
        self.check_image(Size.of(picture.shape))
        return self._arranged(on_grey(picture, self.alpha)).contiguous(memory_format=torch.channels_last)

    def framed(self, values: Tensor) -> Tensor:
        """A map or a mask of the image, (1, 1, h, w) at any size, as one of the picture that is shown."""
        unchanged = self.content.size == self.size == self.image
        return values if unchanged else self._arranged(resize_depth(values, self.image))

    def confirms_backdrop(self, depth: Tensor, shown: Tensor) -> bool:
        """Whether this map of the shown picture has the backdrop behind everything else."""
        return self.backdrop is not None and self.alpha is None and lies_behind(depth, shown.cpu(), self.backdrop)

    def restored(self, depth: Tensor, limits: tuple[float, float], shown: Tensor | None) -> Tensor:
        """The shown picture's map as the image's, or `depth` itself if nothing differs.

        limits: its farthest and nearest value, or its shot's. shown: the picture, if its backdrop is to be flattened.
        """
        far, near = limits
        if self.backdrop is not None and shown is not None:
            depth = flatten_backdrop(depth, shown, self.backdrop, far)
        if self.alpha is not None:
            far -= VOID_GAP * (near - far)
            depth = cut_out(depth, self._arranged(self.alpha), far)
        for axis, margin in zip((2, 3), self.margins, strict=True):
            depth = _joined(depth, axis, margin) if margin else depth
        if self.content.size == self.image:
            return depth
        whole = torch.full((1, 1, *self.image), far)
        whole[self.content.window] = depth
        return whole

    def _arranged(self, values: Tensor) -> Tensor:
        down, across = self.margins
        inside = values[self.content.window]
        return F.pad(inside, (across, across, down, down), mode="circular") if down or across else inside


def _joined(depth: Tensor, axis: int, margin: int) -> Tensor:
    first, middle, last = depth.split([2 * margin, depth.shape[axis] - 4 * margin, 2 * margin], axis)
    fade = smoothstep((torch.arange(2 * margin) + 0.5) / (2 * margin))
    before, after = last.lerp(first, fade[:, None] if axis == 2 else fade).chunk(2, axis)
    return torch.cat([after, middle, before], axis)
