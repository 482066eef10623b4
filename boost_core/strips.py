"""Running a local operator on a large image a few rows at a time.

On a CPU, each full-size temporary is fresh memory that the system must map and clear, which costs several times
the arithmetic. A strip's temporaries are reused, and stay in the cache.
"""

from collections.abc import Callable

import torch
from torch import Tensor

STRIP_VALUES = 1 << 20


def in_strips(operator: Callable[..., Tensor], values: Tensor, *others: Tensor, axis: int, margin: int = 0) -> Tensor:
    """`operator` keeps the shape and type of `values`, and looks at most `margin` rows away along `axis`."""
    length = values.shape[axis]
    rows = max(1, 8 * margin, STRIP_VALUES * length // values.numel())
    if rows >= length or not values.is_cpu:
        return operator(values, *others)
    result = torch.empty_like(values)
    for start in range(0, length, rows):
        first, count = max(0, start - margin), min(rows, length - start)
        parts = (whole.narrow(axis, first, min(length, start + rows + margin) - first) for whole in (values, *others))
        result.narrow(axis, start, count).copy_(operator(*parts).narrow(axis, start - first, count))
    return result
