"""Progress bars, for a terminal only."""

from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def bar(items: Iterable[Any] | None = None, *, shown: bool = True, **options: Any) -> tqdm:
    """In a redirected log it writes nothing, where tqdm would by default write its control codes."""
    return tqdm(items, disable=None if shown else True, **options)
