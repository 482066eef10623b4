"""Results come back as arrays or tensors, as the input came."""

from collections.abc import Callable, Iterable
from typing import Concatenate, Protocol, cast, overload

import numpy as np
import torch
from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.ops import Array, is_grey_batch, like


def as_given(depth: DepthMap | Array, made: Iterable[Tensor]) -> Array:
    """One result or a batch, as an array or a tensor, as the depth came."""
    results = list(made)
    is_batch = len(results) > 1 or (isinstance(depth, np.ndarray | Tensor) and is_grey_batch(depth.shape))
    return like(depth, torch.stack(results) if is_batch else results[0])


def device_of(image: Array | None) -> torch.device | None:
    return image.device if isinstance(image, Tensor) else None


class _AsGiven[**Rest](Protocol):
    @overload
    def __call__(self, depth: np.ndarray, *args: Rest.args, **kwargs: Rest.kwargs) -> np.ndarray: ...
    @overload
    def __call__(self, depth: DepthMap | Tensor, *args: Rest.args, **kwargs: Rest.kwargs) -> Tensor: ...


def typed_as_given[**Rest](function: Callable[Concatenate[DepthMap | Array, Rest], Array]) -> _AsGiven[Rest]:
    """Tells type checkers what `as_given` does."""
    return cast(_AsGiven[Rest], function)
