"""Two eyes' views in one picture."""

import torch
from torch import Tensor

from ..layers import Scene
from ..ops import Array, Size, constant, resize
from ..options import Stereo
from .cameras import Camera, whole_camera
from .pose import Pose

# Dubois's least-squares mix for red and cyan glasses: each of red, green and blue from the left eye's and the right's.
DUBOIS = (
    *(0.437, 0.449, 0.164, -0.011, -0.032, -0.007),
    *(-0.062, -0.062, -0.024, 0.377, 0.761, 0.009),
    *(-0.048, -0.050, -0.017, -0.026, -0.093, 1.234),
)


class Pair:
    """Each eye is moved by half, which leaves the smallest gaps. What is at `pivot` lies on the screen."""

    def __init__(self, scene: Scene, pivot: float, stereo: Stereo, plate: Array | None) -> None:
        shift = stereo.strength / 100 * scene.size.width / 2
        self._layout = stereo.layout
        self._eyes = Pose(pivot, shift), Pose(pivot, -shift)
        self._camera = whole_camera(scene, self._eyes, plate)

    def image(self) -> Tensor:
        """(H, W, C) on the scene's device."""
        left, right = map(self._camera.light, self._eyes)
        if self._layout == "anaglyph":
            return _anaglyph(self._camera, left, right)
        axis = 2 if self._layout == "top and bottom" else 3
        eyes = [right, left] if self._layout == "cross-eyed" else [left, right]
        if self._layout in ("half side by side", "top and bottom"):
            half = Size(*((side + 1) // 2 if each == axis else side for each, side in enumerate(self._camera.size, 2)))
            eyes = [resize(eye, half) for eye in eyes]
        return self._camera.image_of(torch.cat(eyes, axis))

    def uncovered(self) -> Tensor:
        return self._camera.uncovered(self._eyes)


def _anaglyph(camera: Camera, left: Tensor, right: Tensor) -> Tensor:
    colours = camera.scene.colours
    both = torch.cat([eye[:, :colours].expand(-1, 3, -1, -1) for eye in (left, right)], 1)
    mixed = torch.einsum("oc,nchw->nohw", constant(DUBOIS, both.device).view(3, 6), both).clamp_(min=0)
    alpha = left[:, colours:].maximum(right[:, colours:])
    return camera.image_of(torch.cat([mixed, alpha], 1))
