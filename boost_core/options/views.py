"""Every choice in a new view: what stays still, a stereo pair, and a camera's move."""

from dataclasses import dataclass

from .declaring import Options, option

# Each layout, and the ending by which players know its files.
LAYOUTS = {
    "side by side": "_LRF_Full_SBS",
    "half side by side": "_LR",
    "cross-eyed": "_RLF_cross",
    "top and bottom": "_TB",
    "anaglyph": "_redcyan",
}


@dataclass(frozen=True)
class Pivoting(Options):
    pivot_by: str = option(
        "auto",
        "What stays still, or lies on the screen. auto: the subject, taken to be what is near in the middle. "
        "point: at pivot_x and pivot_y, which a click on the preview sets. value: at pivot.",
        choices=("auto", "point", "value"),
    )
    pivot_x: float = option(0.5, "The point, from the left edge at 0 to the right at 1.", (0, 1), 0.001, advanced=True)
    pivot_y: float = option(0.5, "The point, from the top edge at 0 to the bottom at 1.", (0, 1), 0.001, advanced=True)
    pivot: float = option(0.8, "By value: 0 is the far end of the map's range, 1 the near end.", (0, 1), advanced=True)


@dataclass(frozen=True)
class Stereo(Options):
    strength: float = option(
        2.5, "How far apart the eyes see the whole depth range, as a percentage of the width.", (0, 10), 0.1
    )
    layout: str = option(
        "side by side",
        "side by side: for headsets. The half one, and top and bottom: for 3D televisions. "
        "cross-eyed: for bare eyes. anaglyph: for red and cyan glasses.",
        choices=tuple(LAYOUTS),
    )


@dataclass(frozen=True)
class Parallax(Options):
    move: str = option(
        "sway",
        "sway: from side to side. circle: around. Both loop. dolly: forwards.",
        choices=("sway", "circle", "dolly"),
    )
    strength: float = option(
        3, "How far the nearest things travel against the farthest, as a percentage of the long side.", (0, 15), 0.1
    )
    seconds: float = option(4, "How long the move takes.", (0.1, 60), 0.5)
    rate: float = option(30, "Frames a second.", (1, 120), 1, advanced=True)
    long_side: int = option(
        1920, "The result's, in pixels. A photo is never enlarged, and 0 keeps its scale.", (0, 16384), advanced=True
    )

    @property
    def frames(self) -> int:
        return max(2, round(self.seconds * self.rate))
