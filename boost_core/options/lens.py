"""Every choice about the lens and its focus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..errors import DepthBoostError
from .boosting import wrap_option
from .declaring import Options, option

MAX_SEED = 2**32 - 1
MAX_SECONDS = 1_000_000
# A setting that is folded away.
_detail = partial(option, step=0.05, advanced=True)


@dataclass(frozen=True)
class Lens(Options):
    blur: float = option(
        1, "The blur radius a whole depth range from the focus, as a percentage of the long side.", (0, 10), 0.05
    )
    sharp_zone: float = option(
        0.05, "The share of the depth range that stays sharp. Widen it if part of the subject is soft.", (0, 1)
    )
    highlight_gain: float = option(
        0, "Brightens lamps and glints further as they blur. Skies and walls stay as they are.", (0, 100), 0.1
    )
    blades: int = option(0, "Fewer than 3 gives round bokeh; 3 and more, a polygon.", (0, 12), advanced=True)
    rotation: float = _detail(0, "Turns the polygon anticlockwise, in degrees.", (-360, 360), step=1)
    anamorphic: float = _detail(1, "The bokeh's height over its width: 2 is anamorphic.", (0.25, 4), step=0.01)
    input_is_linear: bool = option(False, "On for renders in linear light; off for ordinary images.", advanced=True)
    keep_matte_sharp: bool = option(False, "Everything inside the matte stays sharp.")
    highlight_recovery: float = _detail(1, "How much light clipped highlights get back.", (0, 2))
    near_blur: float = _detail(1, "Multiplies the blur in front of the focus.", (0, 4))
    far_blur: float = _detail(1, "Multiplies the blur behind the focus.", (0, 4))
    cats_eye: float = _detail(0, "Squeezes the bokeh towards the corners, as a fast lens's barrel does.", (0, 1))
    rim: float = _detail(0, "The bokeh's edge, from soft at -1 to a bright ring at 1.", (-1, 1))
    # A wide aperture gathers more light, so a real lens shows a little less grain than the sharp photo has.
    grain: float = _detail(0.7, "The share of the photo's grain that is put back where blur removed it.", (0, 1))
    seed: int = option(0, "Another number gives other grain. Each frame gets its own.", (0, MAX_SEED), advanced=True)
    wrap: str = wrap_option()


@dataclass(frozen=True)
class Aperture:
    """The lens's settings that shape its bokeh, as Python takes them."""

    blades: int = Lens.blades
    rotation: float = Lens.rotation
    anamorphic: float = Lens.anamorphic
    cats_eye: float = Lens.cats_eye
    rim: float = Lens.rim


@dataclass(frozen=True)
class Focusing(Options):
    focus_by: str = option(
        "auto",
        "auto: on the focus mask unless it is empty, or else at the point. "
        "point: at focus_x and focus_y, which a click on the preview sets. value: at focus. mask: on the focus mask.",
        choices=("auto", "point", "value", "mask"),
    )
    focus_x: float = option(0.5, "The focus point, from the left edge at 0 to the right at 1.", (0, 1), 0.001)
    focus_y: float = option(0.5, "The focus point, from the top edge at 0 to the bottom at 1.", (0, 1), 0.001)
    focus: float = option(0.9, "Focusing by value: 0 is the far end of the map's range, 1 the near end.", (0, 1))


@dataclass(frozen=True)
class Following(Options):
    """How the focus changes through a video."""

    hold_focus: bool = option(False, "Stay at the distance that the focus has as each shot starts, and follow nothing.")
    pull_by: str = option("none", "Pulls the focus to a second point, or a value.", choices=("none", "point", "value"))
    pull_x: float = _detail(0.5, "The second point, from the left. A Shift-click sets it.", (0, 1), step=0.001)
    pull_y: float = _detail(0.5, "The second point, from the top.", (0, 1), step=0.001)
    pull_to: float = option(0.1, "Pulling to a value: 0 is the far end of the map's range, 1 the near end.", (0, 1))
    pull_start: float = option(0, "When the pull starts, in seconds.", (0, MAX_SECONDS), 0.1)
    pull_end: float = option(1, "When the pull arrives, in seconds. It starts and ends gently.", (0, MAX_SECONDS), 0.1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.pull_by != "none" and self.pull_end < self.pull_start:
            raise DepthBoostError(f"The pull ends before it starts. Set pull_end to {self.pull_start:g} or later.")


def following_of(pull_to: float | Sequence[float] | None, values: Mapping[str, Any]) -> Following:
    """With a pull to a value, to a point (x, y) or to nowhere, and the other settings that are among `values`."""
    pull: dict[str, Any] = {"pull_by": "none", "pull_to": Following.pull_to}
    if isinstance(pull_to, Sequence):
        pull |= {"pull_by": "point", "pull_x": pull_to[0], "pull_y": pull_to[1]}
    elif pull_to is not None:
        pull = {"pull_by": "value", "pull_to": pull_to}
    return Following.among({**values, **pull})
