"""Depth for video of any length, in memory that does not grow with it."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from ..boost_core.clips import Footage
from ..boost_core.depth_map import DepthMap
from ..boost_core.merging import Boosted, reframed, with_strength
from ..boost_core.ops import Size
from ..boost_core.options import Boosting, Hint, Settings
from ..boost_core.outputs import to_grey
from ..boost_core.pipeline import Pipeline
from ..boost_core.tasks import SILENT, Callbacks, Networks, Task
from ..files.record import record_text
from ..files.video.frames import VideoFrame
from ..files.video.reading import Video
from ..files.video.spool import depth_spool
from ..files.video.writing import write_depth_video
from .networks import backend_of
from .planning import plan_footage


def footage_of(video: Video) -> Footage[VideoFrame]:
    return Footage(video, VideoFrame.pixels)


@torch.no_grad()
def boost_frames[Frame](
    footage: Footage[Frame],
    networks: Networks,
    settings: Settings,
    work_folder: Path | None,
    strength: float = Boosting.strength,
    callbacks: Callbacks = SILENT,
) -> Generator[tuple[Frame, Boosted]]:
    """Each frame with its map, as `boost_pictures` of a clip gives it. Each shot waits in `work_folder` until done."""
    Boosting.check(strength=strength)
    backend = backend_of(networks)
    footage = replace(footage, on_read=callbacks.frame_read)
    shots = list(plan_footage(footage, backend, settings))
    plans = [plan for shot, plan in shots for _ in shot.frames]

    def tasks(numbers: Iterable[int]) -> Iterator[Task]:
        for number, pictures in footage.pictures_at(numbers):
            plan = plans[number].with_framing(replace(plans[number].base.framing, alpha=pictures.alpha(0)))
            yield Task(number, plan.base.framing.shown(pictures.on(backend.device).resident(0)), plan)

    longest = max(len(shot.frames) for shot, _ in shots)
    with depth_spool(work_folder, longest * plans[0].base.image.area) as spool:
        results = Pipeline(networks, settings.snap_edges, callbacks).run(plans, tasks, spool)
        for index, ((depth, has_backdrop), frame) in enumerate(zip(results, footage.frames, strict=True)):
            pictures = footage.picture(frame)
            framing = replace(plans[index].base.framing, alpha=pictures.alpha(0))
            depth = reframed(depth, framing, pictures[0], has_backdrop)
            yield frame, with_strength([depth], strength, (), backend.device)[0]
            callbacks.frame_done(index + 1)


def write_depth(
    path: Path,
    video: Video,
    frames: Generator[tuple[VideoFrame, DepthMap]],
    polarity: str = Hint.polarity,
    **marks: str,
) -> None:
    """A ten-bit MP4 with the video's size, timing and sound. `marks` join its record."""
    hint = Hint(polarity=polarity, fit="stretch")
    size = Size(video.height, video.width)

    def grey(depth: DepthMap) -> np.ndarray:
        depth.check_image(size)
        return to_grey(depth, hint, size).numpy()

    with closing(frames):
        greys = ((frame, grey(depth)) for frame, depth in frames)
        write_depth_video(path, video, greys, record_text(format="mp4", polarity=polarity, **marks))
