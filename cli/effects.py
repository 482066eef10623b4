"""What the commands share that make a picture or a video from a photo and its depth."""

from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .. import __version__
from ..boost_core.errors import DepthBoostError
from ..boost_core.options import DepthPicture
from ..files.atomic import check_new, check_writable, digest, file_digest, temporary_for
from ..files.formats import PHOTO_FORMATS, is_video
from ..files.photos.images import mention_gain_map, read_image
from ..files.photos.photo import Photo
from ..files.photos.writing import check_holds, encode_photo
from .batch import bar, work_through
from .booster import Booster
from .options import depth_from, given_files
from .results import Job, Results
from .sources import PICTURE_SUFFIXES, InputFile, find_sources, numbered, record_of, result_names
from .video import is_finished

if TYPE_CHECKING:
    from ..boost_core.depth_map import DepthMap
    from ..jobs.video_effect import VideoEffect

# Each option that names another file, and what ends that file's name in a folder.
COMPANIONS = {"depth": "depth", "focus_mask": "mask", "matte": "matte", "plate": "plate"}
# Options that do not change a result, or that count by their files' content instead.
INCIDENTAL = {"inputs", "output", "format", "device", "models_dir", *COMPANIONS}

type Files = Mapping[str, Path]


class Effect(ABC):
    """A command whose results are named `<stem><ending>`, and replace nothing."""

    def __init__(self, options: Namespace, ending: str) -> None:
        self.options = options
        self.booster = Booster(options)
        self._ending = ending
        self._is_file = False
        self._results: dict[str, Results] = {}

    @abstractmethod
    def result_of(self, source: InputFile, form: str | None) -> tuple[Path, bool]:
        """Its path, and whether that is new. form: the format that was asked for."""

    def makes_video(self, source: Path) -> bool:
        return is_video(source)

    def run(self) -> int:
        sources = find_sources(self.options.inputs)
        output = self.options.output
        self._is_file = (output.suffix.lower() in PICTURE_SUFFIXES or is_video(output)) and not output.is_dir()
        form = self._format_of(output, sources) if self._is_file else self.options.format
        check_writable(output.parent if self._is_file else output)

        def work(source: InputFile) -> Path | None:
            path, is_new = self.result_of(source, form)
            # For one photo, the path is all that is printed, so that a script can use it.
            return path if is_new or len(sources) == 1 else None

        return work_through(sources, work, summary=len(sources) > 1)

    def files_for(self, source: InputFile) -> Files:
        return given_files(
            self.options, source, **{name: word for name, word in COMPANIONS.items() if name in self.options}
        )

    def job_for(self, source: InputFile, suffix: str, files: Files) -> Job:
        options = self.options
        settings = {name: value for name, value in sorted(vars(options).items()) if name not in INCIDENTAL}
        settings |= {name: file_digest(path) for name, path in files.items()}
        results = self._results.setdefault(suffix, Results(options.output, [self._ending + suffix], self._names))
        identity = __version__ if "depth" in files else self.booster.identity
        return results.job(source, digest(identity, settings), inputs=files.values())

    def depth_for(self, source: InputFile, files: Files) -> DepthMap | Callable[[np.ndarray], DepthMap]:
        """The file's, or a way to boost the photo."""
        if "depth" in files:
            return depth_from(self.options, files["depth"])
        return partial(self.booster.boost, label=source.path.name)

    def picture_of(
        self, source: InputFile, form: str | None, render: Callable[[Photo, Files], Photo]
    ) -> tuple[Path, bool]:
        photo = read_image(source.path)
        form = form or _usual_format(photo, source.path)
        check_holds(form, photo)
        files = self.files_for(source)
        job = self.job_for(source, PHOTO_FORMATS[form][0], files)
        if job.finished:
            return job.paths[0], False
        mention_gain_map(source.path)
        return job.save([encode_photo(render(photo, files), form, self.options.keep_location, **job.marks)])[0], True

    def video_of(self, source: InputFile, make: Callable[..., VideoEffect]) -> tuple[Path, bool]:
        """make: gets the video, the other files, and the `device` and the `matte`."""
        files = self._video_files()
        job = self.job_for(source, ".mp4", files)
        if is_finished(job):
            return job.paths[0], False

        from ..files.video.reading import Video
        from ..jobs.video import footage_of
        from ..models.devices import choose_device

        options = self.options
        video = Video(source.path)
        matte = Video(files["matte"]) if "matte" in files else None
        effect = make(video, files, device=choose_device(options.device), matte=matte)
        with temporary_for(job.paths[0]) as temporary, ExitStack() as stack:
            if "depth" in files:
                kind = DepthPicture.kind if options.kind == "auto" else options.kind
                picture = DepthPicture.among(vars(options) | {"kind": kind})
                maps = bar(effect.read_depth(Video(files["depth"]), picture), unit="frame", leave=False)
            else:
                boosted = self.booster.boost_frames(footage_of(video), source.path.name, temporary.parent)
                maps = (depth for _, depth in stack.enter_context(closing(boosted)))
            effect.write(temporary, maps, marks=job.marks)
            return job.publish([temporary])[0], True

    def _video_files(self) -> Files:
        _check_no_format(self.options.format)
        files = {name: path for name in COMPANIONS if (path := getattr(self.options, name, None))}
        for name in files.keys() & {"depth", "matte"}:
            if not is_video(path := files[name]):
                raise DepthBoostError(f"For a video, --{name} must be a video with as many frames; {path} is not one.")
        return files

    def _names(self, folder: Path, source: InputFile, ending: str) -> Iterator[Path]:
        return numbered(folder if self._is_file else next(result_names(folder, source, ending)))

    def _format_of(self, output: Path, sources: list[InputFile]) -> str:
        if len(sources) > 1:
            raise DepthBoostError(f"There are {len(sources)} photos, and {output} is one file. Give -o a folder.")
        form = self.options.format
        formats = {each: name for name, suffixes in PHOTO_FORMATS.items() for each in suffixes if form in (None, name)}
        if self.makes_video(sources[0].path):
            _check_no_format(form)
            formats = {".mp4": "mp4"}
        # Beside an earlier result of ours, the new one is numbered.
        is_ours = record_of(output).keys() == {"version", "source", "content", "settings"}
        if output.suffix.lower() not in formats or not is_ours:
            check_new(output, *formats)
        return formats[output.suffix.lower()]


def _check_no_format(form: str | None) -> None:
    if form:
        raise DepthBoostError("--format is for photos: a video comes out as an MP4. Leave it out.")


def _usual_format(photo: Photo, path: Path) -> str:
    """One that loses nothing."""
    if not photo.is_linear and photo.premultiplied_by is None:
        return "png"
    return "exr" if path.suffix.lower() == ".exr" else "tiff"
