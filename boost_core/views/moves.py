"""A camera's move through a photo."""

import math
from collections.abc import Iterator

from torch import Tensor

from ..errors import DepthBoostError
from ..layers import Scene
from ..ops import Array
from ..options import Parallax
from .cameras import cropped_camera
from .pose import Pose

CIRCLE_HEIGHT = 0.6  # Of its width. Heads move less up and down.
# A dolly moves nothing in the middle, so it takes the picture's edges this many times as far as a sway does.
DOLLY_GAIN = 2


class Move:
    """Its frames, (H, W, C) on the scene's device, are made as they are asked for. What is at `pivot` stays still."""

    def __init__(self, scene: Scene, pivot: float, parallax: Parallax, plate: Array | None) -> None:
        if not scene.limits[1]:
            raise DepthBoostError(
                "The depth map is flat, so nothing would move. Use a map that has near and far in it."
            )
        poses = [_pose(parallax, pivot, max(scene.size), index) for index in range(parallax.frames)]
        self._camera, scale = cropped_camera(scene, poses, plate, parallax.long_side)
        self._poses = [pose._replace(across=scale * pose.across, down=scale * pose.down) for pose in poses]
        self.rate = parallax.rate
        self.size = self._camera.size

    def __len__(self) -> int:
        return len(self._poses)

    def __iter__(self) -> Iterator[Tensor]:
        return (self._camera.image_of(self._camera.light(pose)) for pose in self._poses)

    def uncovered(self) -> Tensor:
        return self._camera.uncovered(self._poses)


def _pose(parallax: Parallax, pivot: float, long_side: int, index: int) -> Pose:
    """Every move is centred on the photo's own view, which uncovers the least."""
    share = parallax.strength / 100
    if parallax.move == "dolly":
        return Pose(pivot, forward=-DOLLY_GAIN * share * math.cos(math.pi * index / (parallax.frames - 1)))
    angle = 2 * math.pi * index / parallax.frames
    radius = share * long_side / 2
    height = CIRCLE_HEIGHT if parallax.move == "circle" else 0
    return Pose(pivot, radius * math.sin(angle), height * radius * math.cos(angle))
