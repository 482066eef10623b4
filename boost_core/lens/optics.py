"""How much each depth is blurred."""

from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import Size
from ..options import Lens
from .parts import SHARP_RADIUS


@dataclass(frozen=True)
class Optics:
    """In the units of a scene's depth, whose `limits` and `size` these are. scale: pixels of radius for each unit."""

    lens: Lens
    focus: float
    scale: float
    sharp_zone: float
    limits: tuple[float, float]
    size: Size

    def radius(self, depth: Tensor) -> Tensor:
        """Signed, in pixels: positive in front of the focus."""
        radius = F.softshrink(depth - self.focus, self.sharp_zone / 2).mul_(self.scale)
        if (self.lens.near_blur, self.lens.far_blur) != (1, 1):
            radius *= torch.where(radius > 0, float(self.lens.near_blur), float(self.lens.far_blur))
        return radius.clamp_(-max(self.size), max(self.size))

    @cached_property
    def radii(self) -> list[float]:
        """At the far and the near end."""
        return list(self.radius(torch.tensor(self.limits)).tolist())

    @property
    def largest_radius(self) -> float:
        return max(map(abs, self.radii))

    @property
    def blurs_in_front(self) -> bool:
        return self.radii[1] > SHARP_RADIUS
