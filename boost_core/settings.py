"""Every choice in the pipeline, and the presets as values of them. No torch, so that `--help` is instant."""

from dataclasses import dataclass, replace
from typing import Any

from .errors import MAX_PASSES, check_choice, check_range

# The paper's cut on the gradient, as a share of its range.
EDGE_THRESHOLD = 0.4
# The paper's x: at R_20 a fifth of the pixels have no edge in reach, and beyond it the merge suffers.
STARVED_PERCENT = 20.0
HIGH_VIEWS = ("auto", "crops", "one pass", "none")
SELECTIONS = ("budget", "paper")
# Whether a picture wraps round, down and across.
WRAPS = {"none": (False, False), "x": (False, True), "xy": (True, True)}


@dataclass(frozen=True)
class Settings:
    """The controls of the six nodes, under the same names."""

    threshold: float = EDGE_THRESHOLD
    starved_percent: float = STARVED_PERCENT
    high_view: str = "auto"
    selection: str = "budget"
    budget: float = 35
    snap_edges: bool = True
    wrap: str = "none"
    flatten_blanks: bool = True

    def __post_init__(self) -> None:
        check_range("threshold", self.threshold, 0.01, 1)
        check_range("starved_percent", self.starved_percent, 0, 100)
        check_choice("high_view", self.high_view, HIGH_VIEWS)
        check_choice("selection", self.selection, SELECTIONS)
        check_range("budget", self.budget, 0, MAX_PASSES)
        check_choice("wrap", self.wrap, WRAPS)


PRESETS = {
    "single": Settings(high_view="none", budget=0, snap_edges=False),
    "fast": Settings(high_view="none", budget=10),
    "balanced": Settings(),
    "max": Settings(budget=120),
    "paper": Settings(high_view="one pass", selection="paper", budget=MAX_PASSES, snap_edges=False),
}
DEFAULT_PRESET = "balanced"


def settings_of(preset: str | Settings, **changes: Any) -> Settings:
    """The preset, with those of `changes` that are not None."""
    if not isinstance(preset, Settings):
        check_choice("preset", preset, PRESETS)
        preset = PRESETS[preset]
    return replace(preset, **{name: value for name, value in changes.items() if value is not None})
