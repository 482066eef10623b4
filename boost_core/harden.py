"""Hard edges: a pixel between a near and a far surface lies on neither, which misleads anything that reads depth."""

import torch
from torch import Tensor

from .snap import find_steps


def harden(depth: Tensor, radius: int = 2) -> Tensor:
    """Gives each pixel on a step, (1, 1, H, W), the value of its closer side. Slopes are left as they are."""
    far, near, certainty = find_steps(depth, radius)
    return torch.where(certainty > 0.5, torch.where(2 * depth > far + near, near, far), depth)
