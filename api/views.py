"""New views of a photo: stereo, and parallax. The keywords are the fields of `Stereo` and `Parallax`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor

from ..boost_core.depth_map import DepthMap, as_depth_maps
from ..boost_core.errors import DepthBoostError
from ..boost_core.layers import Coding
from ..boost_core.ops import Array, Pictures, as_batch, as_masks, like
from ..boost_core.options import DepthPicture, Lens, Parallax, Stereo
from ..boost_core.views import Move, Pivot
from ..jobs.video_stereo import VideoStereo
from ..jobs.views import move_through, shifted, stereo_pairs, write_move
from ..models.devices import choose_device
from .video import maps_for, new_video, open_video


class StereoImage(NamedTuple):
    """Both eyes in one picture; and (H, W) of the photo, 1 where they see something that it hides."""

    image: Array
    uncovered: Array


class Film:
    """A move's frames, which are made as they are asked for, in the form that the photo came in."""

    def __init__(self, move: Move, image: Array) -> None:
        self._move = move
        self._image = image

    def __len__(self) -> int:
        return len(self._move)

    def __iter__(self) -> Iterator[Array]:
        return (like(self._image, frame[..., 0] if self._image.ndim == 2 else frame) for frame in self._move)

    def uncovered(self) -> Array:
        """(H, W) of the photo, 1 where the move shows something that it hides."""
        return like(self._image, self._move.uncovered())

    def save(self, path: str | Path, progress: Callable[[int], None] | None = None) -> None:
        """A new MP4. `progress` gets the frames done, and may raise to cancel."""
        with new_video(path) as temporary:
            write_move(temporary, self._move, progress or (lambda _: None))


def shift_view[SameArray: (np.ndarray, Tensor)](
    image: SameArray,
    inverse_depth: Array,
    pivot: float,
    shift: tuple[float, float],
    matte: Array | None = None,
    *,
    input_is_linear: bool = Lens.input_is_linear,
) -> SameArray:
    """Moves each pixel by `shift`, across and down, times (inverse_depth - pivot) pixels, on the image's device.

    matte: the subject's true alpha, white on the subject.
    The result is an array or a tensor as the image is, of the same integer type or else float32.
    """
    if np.shape(shift) != (2,):
        raise DepthBoostError(f"Give shift as (across, down); it is {shift}.")
    view = shifted(image, inverse_depth, pivot, shift, matte, Coding(input_is_linear, None))
    return cast("SameArray", like(image, view.reshape(image.shape)))


def stereo(
    image: Array,
    depth: DepthMap | Sequence[DepthMap] | Array,
    pivot: Pivot = None,
    strength: float = Stereo.strength,
    layout: str = Stereo.layout,
    *,
    matte: Array | None = None,
    plate: Array | None = None,
    input_is_linear: bool = Lens.input_is_linear,
) -> StereoImage:
    """Of one image or a batch, on its device.

    pivot: what lies on the screen. A point (x, y) in 0..1, a share of the map's range, or None for the subject.
    strength: how far apart the eyes see the whole range, as a percentage of the width.
    plate: the same view without what is in front, from which the uncovered parts are taken.
    """
    size = Pictures(image).size
    pairs = stereo_pairs(
        image,
        as_depth_maps(depth, size),
        pivot,
        Stereo(strength, layout),
        [each[0, 0] for each in as_masks(matte, size)] or [None],
        [None] if plate is None else list(as_batch(plate)),
        Coding(input_is_linear, None),
    )
    images, masks = map(torch.stack, zip(*((pair.image(), pair.uncovered()) for pair in pairs), strict=True))
    if image.ndim < 4:
        images = images[0].squeeze(2) if image.ndim == 2 else images[0]
        masks = masks[0]
    return StereoImage(like(image, images), like(image, masks))


def stereo_video(
    video: str | Path,
    depth: str | Path | Iterable[DepthMap],
    path: str | Path,
    pivot: Pivot = None,
    strength: float = Stereo.strength,
    layout: str = Stereo.layout,
    *,
    matte: str | Path | None = None,
    plate: Array | None = None,
    polarity: str = DepthPicture.polarity,
    device: str | torch.device = "auto",
    progress: Callable[[int], None] | None = None,
) -> None:
    """Writes a new MP4 with the video's timing, colour and sound, in memory that does not grow with its length.

    depth: what `boost_video` gives, or a depth video, whose `polarity` is needed unless it is ours. matte: a video.
    progress: gets the frames done, and may raise to cancel.
    """
    mattes = open_video(matte) if matte else None
    job = VideoStereo(
        open_video(video), pivot, Stereo(strength, layout), plate, device=choose_device(device), matte=mattes
    )
    maps = maps_for(job, depth, polarity)
    with new_video(path) as temporary:
        job.write(temporary, maps, lambda index, _: progress(index + 1) if progress else None)


def parallax(
    image: Array,
    depth: DepthMap | Array,
    pivot: Pivot = None,
    move: str = Parallax.move,
    strength: float = Parallax.strength,
    *,
    seconds: float = Parallax.seconds,
    rate: float = Parallax.rate,
    long_side: int = Parallax.long_side,
    matte: Array | None = None,
    plate: Array | None = None,
) -> Film:
    """A camera's move through one sRGB photo, on its device, cropped so that no border shows.

    pivot: what stays still, as `stereo` takes it.
    strength: how far the nearest things travel against the farthest, as a percentage of the long side.
    """
    return Film(move_through(image, depth, pivot, Parallax.among(locals()), matte, plate), image)
