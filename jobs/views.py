"""New views of a photo: one, a stereo pair, or a camera's move."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import check_range
from ..boost_core.layers import Coding, as_image, as_planes, exact_scene_of, scene_of
from ..boost_core.ops import Array, as_batch, one_each
from ..boost_core.options import Parallax, Stereo
from ..boost_core.views import Move, Pair, Pivot, Pose, checked_plate, pivot_in, whole_camera
from ..files.record import record_text
from ..files.video.writing import write_new_video
from ..models.outline_network import find_outlines

SRGB = Coding(False, None)
MAX_VALUE = 1e12
# The peak memory for each pixel of the photo.
BYTES_PER_PIXEL = 240


def shifted(
    image: Array, inverse_depth: Array, pivot: float, shift: Sequence[float], matte: Array | None, coding: Coding
) -> Tensor:
    """(H, W, C), on the image's device."""
    across, down = shift
    for name, value in (("pivot", pivot), ("shift", across), ("shift", down)):
        check_range(name, value, -MAX_VALUE, MAX_VALUE)
    scene, far, span = exact_scene_of(image, inverse_depth, matte, coding, find_outlines)
    pose = Pose((pivot - far) / span, across * span, down * span)
    if pose.is_still or scene.limits == (pose.pivot, pose.pivot):
        return as_image(as_planes(scene.pixels), scene.image.dtype)
    camera = whole_camera(scene, [pose], None)
    return camera.image_of(camera.light(pose))


def check_view(size: tuple[int, ...], pivot: Pivot, matte: Array | None = None, plate: Array | None = None) -> None:
    """On a blank picture, so that a bad value is refused before a network runs."""
    blank = np.zeros(size, np.float32)
    scene = scene_of(blank, blank, matte, SRGB, find_outlines)
    pivot_in(scene, pivot)
    if plate is not None:
        checked_plate(plate, scene.size)


def stereo_pairs(
    images: Array,
    maps: Sequence[DepthMap],
    pivot: Pivot,
    stereo: Stereo,
    mattes: Sequence[Array | None] = (None,),
    plates: Sequence[Array | None] = (None,),
    coding: Coding = SRGB,
    device: torch.device | None = None,
) -> Iterator[Pair]:
    """One for each image. The frames of a shot keep their first one's screen, so that the depth does not pump."""
    batch = as_batch(images)
    maps = one_each(maps, len(batch), "depth maps")
    mattes = one_each(mattes, len(batch), "mattes")
    plates = one_each(plates, len(batch), "clean plates")
    screens: dict[object, float] = {}
    for image, depth, matte, plate in zip(batch, maps, mattes, plates, strict=True):
        scene = scene_of(image, depth, matte, coding, find_outlines, device)
        screen = screens.setdefault(depth.shot or id(depth), pivot_in(scene, pivot))
        yield Pair(scene, screen, stereo, plate)


def move_through(
    image: Array,
    depth: DepthMap | Array,
    pivot: Pivot,
    parallax: Parallax,
    matte: Array | None = None,
    plate: Array | None = None,
    device: torch.device | None = None,
) -> Move:
    scene = scene_of(image, depth, matte, SRGB, find_outlines, device)
    return Move(scene, pivot_in(scene, pivot), parallax, plate)


def write_move(
    path: Path, move: Move, on_frame: Callable[[int], None] = lambda _: None, marks: Mapping[str, str] | None = None
) -> None:
    """An MP4. `on_frame` gets the frames done, and may raise to cancel."""

    def frames() -> Iterator[np.ndarray]:
        for done, frame in enumerate(move, 1):
            yield frame.cpu().numpy()
            on_frame(done)

    write_new_video(path, frames(), move.rate, record_text(**marks or {}))
