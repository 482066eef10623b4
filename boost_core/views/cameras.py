"""A viewer with its framing: extended beyond the photo's borders, or cropped so that none shows."""

import math
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor

from ..depth_map import is_same_shape
from ..errors import DepthBoostError
from ..layers import Scene, as_image, as_planes
from ..ops import Array, Box, Size, as_batch, check_levels, picked, resample, resize, resize_depth
from .pose import Pose
from .rendering import Viewer

# A crop keeps this many pixels clear of where a border may come, for rounding and for hair.
SAFETY = 2
# What is uncovered is gathered from this many of a move's poses.
UNCOVERING_POSES = 9


class Camera:
    """Views of a scene, in its image's type and coding. size: theirs."""

    def __init__(self, scene: Scene, viewer: Viewer, size: Size, photo: Box) -> None:
        """photo: where that lies in the viewer's scene."""
        self.scene = scene
        self.size = size
        self.light = viewer.light
        self._viewer = viewer
        self._photo = photo

    def image_of(self, light: Tensor) -> Tensor:
        return as_image(self.scene.pixels_of(light), self.scene.image.dtype)

    def uncovered(self, poses: Sequence[Pose]) -> Tensor:
        """(H, W) of the photo, on the CPU."""
        chosen = [*poses[:: math.ceil(len(poses) / (UNCOVERING_POSES - 1))], poses[-1]]
        return resize(self._viewer.uncovered(chosen)[self._photo.window], self.scene.size)[0, 0].cpu()


def whole_camera(scene: Scene, poses: Sequence[Pose], plate: Array | None) -> Camera:
    """At the photo's size. Beyond its borders the photo is mirrored."""
    size = scene.size
    reach = max(abs(limit - pose.pivot) for limit in scene.limits for pose in poses)
    shifts = max(abs(pose.down) for pose in poses), max(abs(pose.across) for pose in poses)
    down, across = (min(side, math.ceil(reach * shift)) for side, shift in zip(size, shifts, strict=True))
    rows, columns = _mirrored(size.height, down), _mirrored(size.width, across)
    light = None if plate is None else picked(_plate_light(scene, plate, size), rows, columns)
    photo = Box(down, across, *size)
    return Camera(scene, Viewer(scene.picked(rows, columns), light, photo), size, photo)


def cropped_camera(scene: Scene, poses: Sequence[Pose], plate: Array | None, long_side: int) -> tuple[Camera, float]:
    """With the largest frame of the photo's shape that no border enters, at this long side or less, in even sides.

    Also the scale that the scene then has, by which the poses' shifts must be multiplied.
    """
    left, top, right, bottom = _clear_of_borders(scene, poses)
    share = min((right - left) / scene.size.width, (bottom - top) / scene.size.height)
    wanted = scene.size.within(long_side or max(scene.size))
    scale = min(1, (max(wanted) / max(scene.size) + 2 * SAFETY / min(scene.size)) / share)
    work = scene.size.scaled(scale)
    size = wanted if scale < 1 else work.scaled(share - 2 * SAFETY / min(work))
    size = Size(*(min(whole, max(2, side - side % 2)) for side, whole in zip(size, work, strict=True)))
    down, across = (
        max(0, min(whole - side, round((whole + scale * (start + end) - side) / 2)))
        for whole, side, start, end in zip(work, size, (top, left), (bottom, right), strict=True)
    )
    light = None if plate is None else _plate_light(scene, plate, work)
    viewer = Viewer(_resized(scene, work), light, Box(down, across, *size))
    return Camera(scene, viewer, size, Box(0, 0, *work)), scale


def _mirrored(side: int, margin: int) -> Tensor:
    places = torch.arange(-margin, side + margin) % (2 * side)
    return places.minimum(2 * side - 1 - places)


def _clear_of_borders(scene: Scene, poses: Sequence[Pose]) -> list[float]:
    """How far in the left, top, right and bottom borders come, in pixels from the centre."""
    size = scene.size
    rows, columns = (torch.arange(side) - (side - 1) / 2 for side in size)
    limits = []
    for end in (0, -1):
        upright = torch.stack([columns[end].expand_as(rows), rows]), scene.depth[0, :, :, end].cpu()
        level = torch.stack([columns, rows[end].expand_as(columns)]), scene.depth[0, :, end].cpu()
        for axis, border in enumerate((upright, level)):
            places = torch.cat([pose.moved(*border)[axis] for pose in poses])
            limits.append(places.min().item() + 0.5 if end else places.max().item() - 0.5)
    return limits


def _resized(scene: Scene, size: Size) -> Scene:
    if size == scene.size:
        return scene
    image = scene.pixels_of(_resized_light(scene.light_of(scene.pixels), size))[0].movedim(0, 2)
    matte = None if scene.matte is None else resize(scene.matte, size)
    return replace(scene, image=image, depth=resize_depth(scene.depth, size), matte=matte)


def _resized_light(light: Tensor, size: Size) -> Tensor:
    return light if Size.of(light.shape) == size else resample(light, size, "bicubic").clamp_(min=0)


def checked_plate(plate: Array, photo: Size) -> Tensor:
    """As (1, H, W, C)."""
    batch = as_batch(plate)
    check_levels(batch, "clean plate")
    given = Size(*batch.shape[1:3])
    if len(batch) != 1 or not is_same_shape(given, photo):
        raise DepthBoostError(
            f"The clean plate must be one picture of the photo's shape, {photo}; received {len(batch)} of {given}."
        )
    return batch


def _plate_light(scene: Scene, plate: Array, size: Size) -> Tensor:
    """With the scene's channels."""
    planes = as_planes(checked_plate(plate, scene.size).to(scene.device).movedim(3, 1))
    colour, alpha = planes.tensor_split([3 if planes.shape[1] >= 3 else 1], 1)
    colour = colour.expand(-1, 3, -1, -1) if scene.colours == 3 else colour.mean(1, keepdim=True)
    if scene.image.shape[2] > scene.colours:
        colour = torch.cat([colour, alpha if alpha.numel() else torch.ones_like(colour[:, :1])], 1)
    return _resized_light(scene.light_of(colour), size)
