"""Depth of field. The keywords are the fields of `Lens`, which describes them."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch

from ..boost_core.depth_map import DepthMap
from ..boost_core.lens import Defocused
from ..boost_core.ops import Array, Focus
from ..boost_core.options import Aperture, DepthPicture, Focusing, Following, Lens, following_of
from ..jobs.lens import blur_image, blur_in_pixels
from ..jobs.video_lens import VideoLens
from ..models.devices import choose_device
from .video import maps_for, new_video, open_video

ROUND = Aperture()


def defocus[SameArray: (np.ndarray, torch.Tensor)](
    image: SameArray,
    inverse_depth: Array,
    focus: float,
    scale: float,
    input_is_linear: bool = Lens.input_is_linear,
    *,
    sharp_zone: float = 0,
    aperture: Aperture = ROUND,
    highlight_gain: float = Lens.highlight_gain,
    highlight_recovery: float = Lens.highlight_recovery,
    near_blur: float = Lens.near_blur,
    far_blur: float = Lens.far_blur,
    matte: Array | None = None,
    keep_matte_sharp: bool = Lens.keep_matte_sharp,
    wrap: str = Lens.wrap,
) -> SameArray:
    """Blurs an (H, W, 3 or 4) image by a radius of scale x |inverse_depth - focus| pixels, on the image's device.

    sharp_zone: the width, in the depth's units, of the zone around the focus that stays sharp.
    matte: the subject's true alpha, white on the subject.
    The result is an array or a tensor as the image is, of the same integer type or else float32.
    """
    lens = _lens_among(locals() | {"sharp_zone": 0, "grain": 0})
    return cast("SameArray", blur_in_pixels(image, inverse_depth, focus, scale, sharp_zone, lens, matte))


def depth_of_field(
    image: Array,
    depth: DepthMap | Array,
    focus: Focus = Focusing.focus,
    blur: float = Lens.blur,
    *,
    sharp_zone: float = Lens.sharp_zone,
    input_is_linear: bool = Lens.input_is_linear,
    aperture: Aperture = ROUND,
    highlight_gain: float = Lens.highlight_gain,
    highlight_recovery: float = Lens.highlight_recovery,
    near_blur: float = Lens.near_blur,
    far_blur: float = Lens.far_blur,
    matte: Array | None = None,
    keep_matte_sharp: bool = Lens.keep_matte_sharp,
    grain: float = Lens.grain,
    seed: int = Lens.seed,
    wrap: str = Lens.wrap,
) -> Defocused:
    """`defocus` in an artist's units, which look the same at any resolution, and with the photo's grain.

    focus: from 0 (far) to 1 (near) of the map's range; a point (x, y) in 0..1 from the top left; or a mask.
    blur: the radius of whatever lies the whole range away from the focus, as a percentage of the image's long side.
    """
    return blur_image(image, depth, focus, _lens_among(locals()), matte).defocused


def depth_of_field_video(
    video: str | Path,
    depth: str | Path | Iterable[DepthMap],
    path: str | Path,
    focus: Focus = (Focusing.focus_x, Focusing.focus_y),
    blur: float = Lens.blur,
    *,
    hold_focus: bool = Following.hold_focus,
    pull_to: float | tuple[float, float] | None = None,
    pull_start: float = Following.pull_start,
    pull_end: float = Following.pull_end,
    sharp_zone: float = Lens.sharp_zone,
    input_is_linear: bool = Lens.input_is_linear,
    aperture: Aperture = ROUND,
    highlight_gain: float = Lens.highlight_gain,
    highlight_recovery: float = Lens.highlight_recovery,
    near_blur: float = Lens.near_blur,
    far_blur: float = Lens.far_blur,
    matte: str | Path | None = None,
    keep_matte_sharp: bool = Lens.keep_matte_sharp,
    grain: float = Lens.grain,
    seed: int = Lens.seed,
    wrap: str = Lens.wrap,
    polarity: str = DepthPicture.polarity,
    device: str | torch.device = "auto",
    progress: Callable[[int], None] | None = None,
) -> None:
    """Writes a new MP4 with the video's timing, colour and sound, in memory that does not grow with its length.

    depth: what `boost_video` gives, or a depth video, whose `polarity` is needed unless it is ours. matte: a video.
    focus: a point follows whatever is there in each shot's first frame, unless `hold_focus`.
    pull_to: a second point or value, to which the focus eases between `pull_start` and `pull_end` seconds.
    progress: gets the frames done, and may raise to cancel.
    """
    lens = _lens_among(locals())
    following = following_of(pull_to, locals())
    job = VideoLens(
        open_video(video),
        focus,
        following,
        lens,
        device=choose_device(device),
        matte=open_video(matte) if matte else None,
    )
    maps = maps_for(job, depth, polarity)
    with new_video(path) as temporary:
        job.write(temporary, maps, lambda index, _: progress(index + 1) if progress else None)


def _lens_among(arguments: Mapping[str, Any]) -> Lens:
    return Lens.among({**arguments, **vars(arguments["aperture"])})
