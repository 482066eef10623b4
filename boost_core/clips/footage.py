"""A clip that is read from its start as often as need be, and never held."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import torch

from ..errors import DepthBoostError
from ..ops import Array, Pictures
from .shots import Shot


@dataclass(frozen=True)
class Footage[Frame]:
    """frames: anything that stands for them, such as paths. Each loop over it starts afresh.

    read: a frame's (H, W, C) pixels. on_read: is called before that, and may raise to cancel.
    """

    frames: Iterable[Frame]
    read: Callable[[Frame], Array]
    on_read: Callable[[], None] = lambda: None

    def picture(self, frame: Frame) -> Pictures:
        self.on_read()
        return Pictures(self.read(frame))

    def pictures(self) -> Iterator[Pictures]:
        """Each frame as a batch of one."""
        size = None
        for number, pictures in enumerate(map(self.picture, self.frames), 1):
            size = size or pictures.size
            if len(pictures) != 1:
                raise DepthBoostError(f"Frame {number} is a batch of {len(pictures)}. Give the frames one at a time.")
            if pictures.size != size:
                raise DepthBoostError(
                    f"Frame {number} is {pictures.size}, but the first is {size}. A clip's frames must be one size."
                )
            yield pictures
        if size is None:
            raise DepthBoostError("The clip has no frames.")

    def pictures_at(self, numbers: Iterable[int]) -> Iterator[tuple[int, Pictures]]:
        """The frames of these rising numbers. Those between them are not read."""
        numbered = enumerate(self.frames)
        for wanted in numbers:
            yield wanted, self.picture(next(frame for number, frame in numbered if number == wanted))

    def samples(self, shots: Sequence[Shot]) -> Iterator[Pictures]:
        """Each shot's samples, as a batch."""
        found = self.pictures_at(number for shot in shots for number in shot.samples)
        for shot in shots:
            yield Pictures(torch.cat([_with_alpha(each) for _, each in islice(found, len(shot.samples))]))


def _with_alpha(pictures: Pictures) -> torch.Tensor:
    """Eight-bit RGBA, (1, H, W, 4), since the files of one clip need not all be of one kind."""
    picture = pictures[0]
    alpha = pictures.alpha(0)
    return torch.cat([picture, torch.full_like(picture[:, :1], 255) if alpha is None else alpha], 1).permute(0, 2, 3, 1)
