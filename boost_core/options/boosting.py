"""Every choice in the pipeline, and the presets as values of them."""

from dataclasses import dataclass, replace
from typing import Any

from ..errors import MAX_PASSES
from .declaring import Options, option

# Whether a picture wraps round, down and across.
WRAPS = {"none": (False, False), "x": (False, True), "xy": (True, True)}


def wrap_option() -> str:
    return option("none", "x for a 360 photo, xy for a tiling texture: leaves no seam.", choices=WRAPS, advanced=True)


@dataclass(frozen=True)
class Settings(Options):
    """The controls of the six nodes, under the same names. The first two defaults are the paper's."""

    threshold: float = option(0.4, "Lower counts fainter edges as context, which allows finer patches.", (0.01, 1))
    starved_percent: float = option(
        20.0,
        "The paper's x: the percentage of pixels that may have no edge in reach. "
        "Higher allows finer patches, if the budget covers them.",
        (0, 100),
        step=1,
    )
    high_view: str = option(
        "auto",
        "crops: native-size crops that cover the image, best for transformers. one pass: the paper's single "
        "pass at R_x, best for convolutional networks. auto picks between them. none: the low view alone.",
        choices=("auto", "crops", "one pass", "none"),
    )
    selection: str = option(
        "budget",
        "budget: native-size crops where edges are. paper: tile, discard and grow, at six times the cost a patch.",
        choices=("budget", "paper"),
        advanced=True,
    )
    budget: float = option(
        35,
        "The most that an image may cost, in passes. The base is paid for first, even if it costs more, "
        "and the rest buys patches. Time grows with it.",
        (0, MAX_PASSES),
        step=1,
    )
    snap_edges: bool = option(
        True, "Make each depth step sharp on the photo's own outline, hair included. Off, the map is only enlarged."
    )
    wrap: str = wrap_option()
    flatten_blanks: bool = option(
        True, "Black bars, borders, plain backdrops and blank frames come back flat and far.", advanced=True
    )


PRESETS = {
    "single": Settings(high_view="none", budget=0, snap_edges=False),
    "fast": Settings(high_view="none", budget=10),
    "balanced": Settings(),
    "max": Settings(budget=120),
    "paper": Settings(high_view="one pass", selection="paper", budget=MAX_PASSES, snap_edges=False),
}


@dataclass(frozen=True)
class Boosting(Options):
    """What is chosen for a whole run, beside its settings."""

    preset: str = option(
        "balanced",
        "The most that it costs, in passes: single 1.5, fast 10, balanced 35, max 120, paper 500. More is finer.",
        choices=PRESETS,
    )
    clip: bool = option(False, "Treat the images as frames of a video, so that depth does not flicker.")
    strength: float = option(1.0, "0 is the single pass, or your own base; 1 is the full boost.", (0, 1))
    precision: str = option(
        "auto",
        "auto is half precision where the device is fast at it. It turns to float32 by itself if need be.",
        choices=("auto", "float32", "float16", "bfloat16"),
        advanced=True,
    )


def settings_of(preset: str | Settings, **changes: Any) -> Settings:
    """The preset, with those of `changes` that are not None."""
    settings = preset if isinstance(preset, Settings) else PRESETS[Boosting(preset).preset]
    return replace(settings, **{name: value for name, value in changes.items() if value is not None})
