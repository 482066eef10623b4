"""`depth-boost defocus`: photos and videos through a lens."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

from .. import __version__
from ..boost_core.errors import DepthBoostError
from ..boost_core.options import DepthPicture, Following, Lens, following_of
from ..files.atomic import check_new, check_writable, digest, file_digest, temporary_for
from ..files.formats import PHOTO_FORMATS, is_video
from ..files.photos.images import mention_gain_map, read_image, read_mask
from ..files.photos.photo import Photo
from ..files.photos.writing import check_holds, encode_photo
from .batch import bar, work_through
from .booster import Booster
from .options import depth_from, focus_from, given_files
from .results import Job, Results
from .sources import PICTURE_SUFFIXES, InputFile, find_sources, numbered, record_of, result_names
from .video import is_finished

# Options that do not change a photo's result, or that count by their files' content instead.
INCIDENTAL = {"inputs", "output", "format", "device", "models_dir", "depth", "focus_mask", "matte"}


def main(options: Namespace) -> int:
    booster = Booster(options)
    lens = Lens.among(vars(options) | {"wrap": booster.settings.wrap})
    following = following_of(options.pull_point or options.pull_to, vars(options))
    sources = find_sources(options.inputs)
    output = options.output
    is_file = (output.suffix.lower() in PICTURE_SUFFIXES or is_video(output)) and not output.is_dir()
    chosen = _format_of(output, options.format, sources) if is_file else options.format
    check_writable(output.parent if is_file else output)
    names = (lambda *_: numbered(output)) if is_file else _names
    results = {form: Results(output, [f"_defocus{each[0]}"], names) for form, each in PHOTO_FORMATS.items()}

    def work(source: InputFile) -> Path | None:
        if is_video(source.path):
            files = _video_files(options)
            job = Results(output, ["_defocus.mp4"], names).job(
                source, _settings(options, files, booster), inputs=files.values()
            )
            if not is_finished(job):
                return _defocus_video(job, files, lens, following, booster)
        else:
            if following.pull_by != "none":
                raise DepthBoostError("A focus pull needs a video. Leave out --pull-to and --pull-point for a photo.")
            photo = read_image(source.path)
            form = chosen or _usual_format(photo, source.path)
            check_holds(form, photo)
            files = given_files(options, source, depth="depth", focus_mask="mask", matte="matte")
            job = results[form].job(source, _settings(options, files, booster), inputs=files.values())
            if not job.finished:
                mention_gain_map(source.path)
                blurred = _defocus_photo(photo, source.path.name, files, lens, booster)
                return job.save([encode_photo(blurred, form, options.keep_location, **job.marks)])[0]
        # For one photo, the path is all that is printed, so that a script can use it.
        return job.paths[0] if len(sources) == 1 else None

    return work_through(sources, work, summary=len(sources) > 1)


def _settings(options: Namespace, files: dict[str, Path], booster: Booster) -> str:
    settings = {name: value for name, value in sorted(vars(options).items()) if name not in INCIDENTAL}
    settings |= {name: file_digest(path) for name, path in files.items()}
    return digest(__version__ if "depth" in files else booster.identity, settings)


def _format_of(output: Path, form: str | None, sources: list[InputFile]) -> str:
    if len(sources) > 1:
        raise DepthBoostError(f"There are {len(sources)} photos, and {output} is one file. Give -o a folder.")
    formats = {suffix: name for name, suffixes in PHOTO_FORMATS.items() for suffix in suffixes if form in (None, name)}
    if is_video(sources[0].path):
        formats = {".mp4": "mp4"}
    # Beside an earlier result of ours, the new one is numbered.
    if output.suffix.lower() not in formats or record_of(output).keys() != {"version", "source", "content", "settings"}:
        check_new(output, *formats)
    return formats[output.suffix.lower()]


def _usual_format(photo: Photo, path: Path) -> str:
    """One that loses nothing."""
    if not photo.is_linear and photo.premultiplied_by is None:
        return "png"
    return "exr" if path.suffix.lower() == ".exr" else "tiff"


def _names(folder: Path, source: InputFile, ending: str) -> Iterator[Path]:
    return numbered(next(result_names(folder, source, ending)))


def _defocus_photo(photo: Photo, label: str, files: dict[str, Path], lens: Lens, booster: Booster) -> Photo:
    from ..jobs.lens import blur_photo
    from ..models.devices import choose_device

    options = booster.options
    depth = depth_from(options, files["depth"]) if "depth" in files else partial(booster.boost, label=label)
    matte = read_mask(files["matte"]) if "matte" in files else None
    return blur_photo(photo, depth, focus_from(options, files), lens, matte, choose_device(options.device))


def _video_files(options: Namespace) -> dict[str, Path]:
    """The other files that a video's result depends on."""
    if options.format:
        raise DepthBoostError("--format is for photos: a video comes out as an MP4. Leave it out.")
    files = {name: path for name in ("depth", "matte", "focus_mask") if (path := getattr(options, name))}
    for name, path in files.items():
        if name != "focus_mask" and not is_video(path):
            raise DepthBoostError(f"For a video, --{name} must be a video with as many frames; {path} is not one.")
    return files


def _defocus_video(job: Job, files: dict[str, Path], lens: Lens, following: Following, booster: Booster) -> Path:
    from ..files.video.reading import Video
    from ..jobs.video import footage_of
    from ..jobs.video_lens import VideoLens
    from ..models.devices import choose_device

    options = booster.options
    video = Video(job.source.path)
    matte = Video(files["matte"]) if "matte" in files else None
    blurring = VideoLens(video, focus_from(options, files), following, lens, choose_device(options.device), matte)
    with temporary_for(job.paths[0]) as temporary, ExitStack() as stack:
        if "depth" in files:
            picture = DepthPicture.among(
                vars(options) | ({"kind": DepthPicture.kind} if options.kind == "auto" else {})
            )
            maps = bar(blurring.read_depth(Video(files["depth"]), picture), unit="frame", leave=False)
        else:
            boosted = booster.boost_frames(footage_of(video), job.source.path.name, temporary.parent)
            maps = (depth for _, depth in stack.enter_context(closing(boosted)))
        blurring.write(temporary, maps, marks=job.marks)
        return job.publish([temporary])[0]
