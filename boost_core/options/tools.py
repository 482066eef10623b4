"""Every choice in what is made from a map: a hint, a mask, a repair and a relief."""

from dataclasses import dataclass

from .boosting import wrap_option
from .declaring import Options, option
from .depth import POLARITIES

MAX_SIDE = 16384


@dataclass(frozen=True)
class Hint(Options):
    width: int = option(0, "0 follows the height, or the map if both are 0.", (0, MAX_SIDE))
    height: int = option(0, "0 follows the width, or the map if both are 0.", (0, MAX_SIDE))
    polarity: str = option(
        POLARITIES[0], "ControlNets and Resolve want near white; Adobe's programs, near black.", choices=POLARITIES
    )
    fit: str = option(
        "crop",
        "For a size of another shape: crop from the centre, as ComfyUI does, or stretch.",
        choices=("crop", "stretch"),
        advanced=True,
    )
    outlier_percent: float = option(
        0, "Clips this percentile at each end, for contrast. 0 spans the whole range.", (0, 49), 0.1, advanced=True
    )
    gamma: float = option(
        1, "Above 1 gives the distance more of the range; below 1, the foreground.", (0.1, 10), advanced=True
    )
    soften: float = option(
        0, "Blur, as a percentage of the short side, to leave a ControlNet more freedom.", (0, 10), 0.05, advanced=True
    )
    dilate_near: float = option(
        0, "Grows near objects by this percentage of the short side, for parallax.", (0, 10), 0.05, advanced=True
    )


@dataclass(frozen=True)
class DepthRange(Options):
    far: float = option(0.5, "The far limit: 0 is the far end of the map's range.", (0, 1))
    near: float = option(1, "The near limit: 1 is the near end. The two may be in either order.", (0, 1))
    softness: float = option(0.02, "How far beyond the limits the mask fades out.", (0, 1))


@dataclass(frozen=True)
class Edit(Options):
    action: str = option(
        "push to far",
        "push to far: for a sky. match point: the depth at the point, all over. "
        "offset: nearer or farther, keeping its shape. smooth: irons out bumps. "
        "fill: carries the surrounding surface through, for a puddle, a mirror or a hole.",
        choices=("push to far", "match point", "offset", "smooth", "fill"),
    )
    point_x: float = option(0.5, "For match point: from the left edge at 0 to the right at 1.", (0, 1), 0.001)
    point_y: float = option(0.5, "For match point: from the top edge at 0 to the bottom at 1.", (0, 1), 0.001)
    offset: float = option(0.1, "For offset: a share of the range. Above 0 is nearer.", (-1, 1))
    radius: float = option(2, "For smooth: the size of the bumps, as a percentage of the short side.", (0.1, 10), 0.1)
    snap: float = option(
        4,
        "How far the mask's edge may move to the photo's outline, as a percentage of the short side. "
        "0 for an exact or a feathered mask.",
        (0, 10),
        step=0.5,
    )


@dataclass(frozen=True)
class Relief(Options):
    convention: str = option(
        "OpenGL", "OpenGL for Blender, Unity and Godot. DirectX for Unreal.", choices=("OpenGL", "DirectX")
    )
    strength: float = option(1, "How steep the normal map is. The height map does not change.", (0, 20), 0.05)
    compression: float = option(
        0.5, "0 is the depth itself. At 0.5 a step keeps a tenth of its height, and at 1 a hundredth.", (0, 1)
    )
    wrap: str = wrap_option()
