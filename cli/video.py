"""`depth-boost run` on a video, or on a folder of frames."""

import os
import re
import shutil
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from ..boost_core.errors import DepthBoostError
from ..files.atomic import digest, file_digest, move_over, temporary_for, write_atomically
from ..files.formats import DepthFormat, is_video
from ..files.photos.images import check_header, is_whole, read_srgb
from .booster import Booster
from .options import format_from
from .results import Job, Results
from .sources import InputFile, result_names

if TYPE_CHECKING:
    from ..boost_core.depth_map import DepthMap
    from ..files.video.reading import Video

# These belong to single pictures.
STILL_OPTIONS = ("base", "mask", "preview", "stages")
# Frames are numbered from 1, with this many digits: nine hours at 30 a second.
DIGITS = 6


def clips_among(sources: Sequence[InputFile]) -> dict[InputFile, list[InputFile]]:
    """Each video, with no frames; and each folder, with its images in the order of their numbers."""
    clips: dict[InputFile, list[InputFile]] = {}
    for source in sorted(sources, key=lambda each: _in_order(each.path.name)):
        if is_video(source.path):
            clips[source] = []
        else:
            clips.setdefault(InputFile(source.path.parent, source.relative.parent), []).append(source)
    return clips


def run_video(options: Namespace, source: InputFile, booster: Booster) -> Path | None:
    """An MP4, or with --format a folder of numbered frames. None if that is there already."""
    from ..files.video.reading import Video

    _check_options(options)
    form = format_from(options) if options.format or options.near or options.far else None
    if options.hard_edges and not form:
        raise DepthBoostError("An MP4 cannot keep hard edges. Add --format png or --format exr, for numbered frames.")
    video = Video(source.path)
    job = Results(options.output, ["_depth.mp4"]).job(source, digest(booster.identity, options.strength, form))
    if not form and is_finished(job):
        return None
    from ..jobs.video import footage_of, write_depth

    boosted = booster.boost_frames(footage_of(video), source.path.name, options.output, options.strength)
    with closing(boosted):
        if form:
            return _write_frames((depth for _, depth in boosted), job, form, video)
        with temporary_for(job.paths[0]) as temporary:
            write_depth(temporary, video, boosted, **job.marks)
            return job.publish([temporary])[0]


def run_frames(options: Namespace, sources: Sequence[InputFile], booster: Booster, results: Results) -> Path | None:
    """Images as one clip. Their results have the usual names; this returns their folder."""
    _check_options(options)
    for source in sources:
        check_header(source.path)
    form = format_from(options)
    # A frame's depth depends on every other frame.
    contents = [file_digest(source.path) for source in sources]
    settings = digest(booster.identity, options.strength, contents)
    jobs = [results.job(source, settings, form) for source in sources]
    if all(job.finished for job in jobs):
        return None

    from ..boost_core.clips import Footage
    from ..files.depth.maps import encode_depth

    footage = Footage(jobs, lambda job: read_srgb(job.source.path))
    label = sources[0].path.resolve().parent.name
    with closing(booster.boost_frames(footage, label, options.output, options.strength)) as boosted:
        for job, depth in boosted:
            (path,) = job.save([encode_depth(depth, form, None, **job.marks, **job.kind)])
    return path.parent


def is_finished(job: Job) -> bool:
    from ..files.video.reading import is_whole_video

    (path,) = job.paths
    return job.is_at(path) and is_whole_video(path)


def _check_options(options: Namespace) -> None:
    for name in STILL_OPTIONS:
        if getattr(options, name):
            raise DepthBoostError(f"--{name} is for single pictures. Leave it out for a video or a clip.")


def _write_frames(maps: Iterable[DepthMap], job: Job, form: DepthFormat, video: Video) -> Path | None:
    from ..files.depth.maps import encode_depth

    frames = (encode_depth(depth, form, None, **job.marks) for depth in maps)
    folder, is_new = write_numbered(frames, lambda: sum(1 for _ in video), job, form.suffix, "_depth")
    return folder if is_new else None


def write_numbered(
    frames: Iterable[bytes], count: Callable[[], int], job: Job, suffix: str, ending: str
) -> tuple[Path, bool]:
    """Their folder, and whether any was written. `count` gives how many there are, without making them.

    The folder appears whole or not at all. It may gain other files later, so it is mended and never replaced.
    """

    def frame_path(folder: Path, number: int) -> Path:
        return folder / f"{folder.name}_{number:0{DIGITS}}{suffix}"

    encoded = enumerate(frames, 1)
    names = partial(result_names, job.results.folder, job.source, ending)
    for folder in takewhile(os.path.lexists, names()):
        if any(map(job.is_at, folder.glob(f"*{suffix}"))):
            lost = {number for number in range(1, count() + 1) if _is_lost(frame_path(folder, number), job)}
            if not lost:
                return folder, False
            for number, content in encoded:
                if number in lost:
                    write_atomically(frame_path(folder, number), content)
            return folder, True

    free = (each for each in names() if not os.path.lexists(each))
    folder = next(free)
    with temporary_for(folder) as temporary:
        temporary.mkdir()
        try:
            for number, content in encoded:
                (temporary / frame_path(folder, number).name).write_bytes(content)
            # Another run may have taken the name meanwhile.
            folder = next(free) if os.path.lexists(folder) else folder
            move_over(temporary, folder)
        finally:
            shutil.rmtree(temporary, ignore_errors=True)
    return folder, True


def _is_lost(path: Path, job: Job) -> bool:
    """A frame that the user has painted over is theirs, and stays."""
    return not path.exists() or not path.stat().st_size or (job.is_at(path) and not is_whole(path))


def _in_order(name: str) -> list[str | int]:
    """So that frame 10 follows frame 9."""
    return [int(part) if index % 2 else part.casefold() for index, part in enumerate(re.split(r"(\d+)", name))]
