"""Working through many sources, of which one bad one must not stop the rest."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from tqdm import tqdm

from ..boost_core.errors import DepthBoostError
from .main import FAILED, explained, report
from .sources import InputFile, check_matched


class StopRun(DepthBoostError):
    """A failure that every other source would meet too, such as a model that cannot be loaded."""


def bar(items: Iterable[Any] | None = None, *, shown: bool = True, **options: Any) -> tqdm:
    """In a redirected log it writes nothing, where tqdm would by default write its control codes."""
    return tqdm(items, disable=None if shown else True, **options)


def work_through(sources: Sequence[InputFile], work: Callable[[InputFile], Path | None], summary: bool = True) -> int:
    """`work` returns the file that it wrote, or None if that was already finished. Returns the exit code."""
    counts: Counter[str] = Counter()
    for source in bar(sources, unit="image", shown=len(sources) > 1):
        try:
            check_matched(source.path)
            path = work(source)
        except StopRun:
            raise
        except Exception as error:
            report(error, "" if str(source.path) in explained(error) else f"{source.path}: ")
            counts["failed"] += 1
        else:
            counts["written" if path else "already finished"] += 1
            if path:
                tqdm.write(str(path))
                sys.stdout.flush()
    if summary:
        print(", ".join(f"{counts[name]} {name}" for name in ("written", "already finished", "failed")))
    return FAILED if counts["failed"] else 0
