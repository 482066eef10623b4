"""`depth-boost defocus` on a video."""

from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..boost_core.errors import DepthBoostError
from ..boost_core.spec import Kind
from ..files.atomic import temporary_for
from ..files.formats import is_video
from ..files.photos.colour import hdr_curve
from ..files.photos.masks import mask_of
from ..files.record import record_text
from .booster import Booster
from .options import focus_from, lens_from
from .progress import bar
from .results import Job
from .sources import record_of
from .video import boosting, is_finished

if TYPE_CHECKING:
    from ..boost_core.depth_map import DepthMap
    from ..files.video.frames import VideoFrame
    from ..files.video.reading import Video


def video_files(options: Namespace) -> dict[str, Path]:
    """The other files that a video's result depends on, checked, as are the options."""
    if options.format:
        raise DepthBoostError("--format is for photos: a video comes out as an MP4. Leave it out.")
    files = {name: path for name in ("depth", "matte", "focus_mask") if (path := getattr(options, name))}
    for name, path in files.items():
        if name != "focus_mask" and not is_video(path):
            raise DepthBoostError(f"For a video, --{name} must be a video with as many frames; {path} is not one.")
    return files


def defocus_video(options: Namespace, job: Job, booster: Booster) -> Path | None:
    """None if the result is there already."""
    from ..files.video.frames import VideoFrame
    from ..files.video.reading import Video

    if is_finished(job):
        return None
    source, video, count = job.source.path, Video(job.source.path), None
    for given in filter(None, (options.depth, options.matte)):
        # Found out now, and not after the last frame has been blurred.
        count = sum(1 for _ in video.paired(Video(given), f"in {given}"))
    mattes = (mask_of(frame.deep_pixels()) for frame in Video(options.matte)) if options.matte else repeat(None)

    from ..boost_core.lens import expose
    from ..files.video.writing import write_colour_video
    from ..models.outline_network import find_outlines

    # With a blank map first, so that a bad value is refused before the network runs.
    blank = np.zeros((video.height, video.width), np.float32)
    expose(blank, blank, focus_from(options), options.blur, lens_from(options), None, find_outlines)
    with temporary_for(job.paths[0]) as temporary, ExitStack() as stack:
        if options.depth:
            frames = bar(_given_depth(video, options), total=count, unit="frame", leave=False)
        else:
            frames = stack.enter_context(boosting(video, VideoFrame.pixels, source.name, booster, temporary.parent))
        blurred = _through_lens(frames, mattes, options, video.transfer)
        write_colour_video(temporary, video, blurred, record_text(**job.marks))
        return job.publish([temporary])[0]


def _given_depth(video: "Video", options: Namespace) -> Iterator[tuple["VideoFrame", "DepthMap"]]:
    import torch

    from ..boost_core.clips import depth_from_frame
    from ..files.video.reading import Video

    # Our own depth videos say what they hold.
    polarity = record_of(options.depth).get("polarity")
    kind: Kind = "inverse depth" if polarity or options.kind == "auto" else options.kind
    for frame, grey in zip(video, Video(options.depth), strict=True):
        yield frame, depth_from_frame(torch.from_numpy(grey.deep_pixels()[..., :3]), kind, polarity or options.polarity)


def _through_lens(
    frames: Iterable[tuple["VideoFrame", "DepthMap"]],
    mattes: Iterator[np.ndarray | None],
    options: Namespace,
    transfer: int,
) -> Iterator[tuple["VideoFrame", np.ndarray]]:
    from ..boost_core.clips import FocusPuller
    from ..boost_core.lens import MAX_SEED, develop, expose
    from ..boost_core.ops import Pictures
    from ..models.devices import choose_device
    from ..models.outline_network import find_outlines

    focus, device = focus_from(options), choose_device(options.device)
    lens = replace(lens_from(options), curve=hdr_curve(transfer))
    puller = FocusPuller(focus if isinstance(focus, tuple | list) else None, options.hold_focus)
    for index, ((frame, depth), matte) in enumerate(zip(frames, mattes, strict=False)):
        pixels, frame_lens = frame.deep_pixels(), replace(lens, seed=(lens.seed + index) % (MAX_SEED + 1))
        target = puller.aim(Pictures(frame.pixels())[0], depth) or focus
        exposure = expose(pixels, depth, target, options.blur, frame_lens, matte, find_outlines, device)
        exposure = replace(exposure, focus=puller.ease(exposure.focus, float(frame.duration)))
        yield frame, np.asarray(develop(exposure, pixels).image)
