"""Counting passes against the most that were planned."""

from collections.abc import Callable, Sequence

from torch import Tensor

from ..planning import Plan


class Spending:
    """passes, cost: what the run will have spent. They fall as patches are dropped.

    progress: gets the passes done, their total, and the latest raw map. It may raise to cancel.
    """

    def __init__(self, plans: Sequence[Plan], progress: Callable[[int, int, Tensor], None]) -> None:
        self.passes = sum(plan.passes for plan in plans)
        self.cost = sum(plan.cost for plan in plans)
        self._progress = progress
        self._done = 0
        self._latest: Tensor | None = None

    def advance(self, passes: int, raw: Tensor) -> None:
        self._done += passes
        self._latest = raw
        self._progress(self._done, self.passes, raw)

    def drop(self, plan: Plan, frames: int) -> None:
        self.passes -= frames * plan.passes
        self.cost -= frames * plan.cost
        if plan.passes and self._latest is not None:
            self.advance(0, self._latest)
