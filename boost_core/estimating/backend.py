"""A depth network, as the core sees it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from ..spec import BackendSpec


@dataclass(frozen=True)
class Backend:
    """Any callable from crops to depth, and its contract.

    predict: float32 RGB crops (N, 3, h, w) in 0..1, on `device`, to maps (N, h', w') or (N, 1, h', w') of any size.
    batch_size: how many native-size crops to send at once. It is asked before each level.
    """

    predict: Callable[[Tensor], Tensor]
    spec: BackendSpec
    device: torch.device = field(default_factory=lambda: torch.device("cpu"))
    batch_size: Callable[[], int] = lambda: 1
