"""What a picture or a file of depth holds, and how a map is saved."""

from dataclasses import dataclass
from typing import Literal

from ..spec import KINDS, Kind
from .declaring import Options, option

FileKind = Kind | Literal["auto"]
POLARITIES = ("near is white", "near is black")
KINDS_HELP = (
    "What the values are. inverse depth: Depth Anything V2, MiDaS and most painted maps. "
    "depth: Marigold, LeReS, a mist pass. metric depth: unscaled distances, as in a Z pass."
)


@dataclass(frozen=True)
class DepthPicture(Options):
    kind: Kind = option("inverse depth", KINDS_HELP, choices=KINDS)
    polarity: str = option(POLARITIES[0], "Which end is bright. Metric depth ignores this.", choices=POLARITIES)
    # Depth with an unknown shift says nothing about how deep the scene is; this is a room, or a street corner.
    far_to_near: float = option(
        10.0,
        "For the kind 'depth' only: how many times farther the farthest point is than the nearest.",
        (1.01, 10_000),
        step=0.1,
        advanced=True,
    )


@dataclass(frozen=True)
class DepthFile(Options):
    """What a file may say for itself. It takes a picture's other settings too."""

    kind: FileKind = option(
        "auto",
        f"{KINDS_HELP} auto: metric depth for an EXR's Z or depth channel, and inverse depth for a plain picture.",
        choices=("auto", *KINDS),
    )
    channel: str = option("", "Which of an EXR's channels is the depth. Leave it empty unless an error lists some.")


@dataclass(frozen=True)
class Saving(Options):
    format: str = option(
        "png",
        "png: 16-bit, near white. png-near-black: for Photoshop and After Effects. "
        "exr: float inverse depth. exr-distance: float distance from near to far, for Blender and Nuke.",
        choices=("png", "png-near-black", "exr", "exr-distance"),
    )
    near: float = option(
        1.0,
        "For exr-distance: how far the nearest point is, in your scene's units. "
        "A map of real distances keeps its own near or far while that is left alone.",
        (0.001, 1e6),
    )
    far: float = option(10.0, "For exr-distance: how far the farthest point is.", (0.001, 1e6))
    hard_edges: bool = option(False, "Leave no in-between pixels on depth steps, as compositors expect.")
