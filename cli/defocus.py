"""`depth-boost defocus`: photos and videos through a lens."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from .. import __version__
from ..boost_core.errors import DepthBoostError
from ..files.atomic import check_new, check_writable, digest, file_digest
from ..files.formats import PHOTO_FORMATS, is_video
from ..files.photos.colour import curve_of, for_networks
from ..files.photos.images import mention_gain_map, read_image, read_mask
from ..files.photos.photo import Photo, split_alpha, straight, unpremultiplied, with_type
from ..files.photos.writing import check_holds, encode_photo
from .batch import work_through
from .booster import Booster
from .options import depth_from, focus_from, given_files, lens_from
from .results import Results
from .sources import PICTURE_SUFFIXES, InputFile, find_sources, numbered, record_of, result_names
from .video_defocus import defocus_video, video_files

# Options that do not change a photo's result, or that count by their files' content instead.
INCIDENTAL = {"inputs", "output", "format", "device", "models_dir", "depth", "focus_mask", "matte"}


def main(options: Namespace) -> int:
    booster, sources, output = Booster(options), find_sources(options.inputs), options.output
    is_file = (output.suffix.lower() in PICTURE_SUFFIXES or is_video(output)) and not output.is_dir()
    chosen = _format_of(output, options.format, sources) if is_file else options.format
    check_writable(output.parent if is_file else output)
    names = (lambda *_: numbered(output)) if is_file else _names
    results = {form: Results(output, [f"_defocus{each[0]}"], names) for form, each in PHOTO_FORMATS.items()}

    def work(source: InputFile) -> Path | None:
        if is_video(source.path):
            files = video_files(options)
            job = Results(output, ["_defocus.mp4"], names).job(
                source, _settings(options, files, booster), inputs=files.values()
            )
            return defocus_video(options, job, booster) or (job.paths[0] if len(sources) == 1 else None)
        photo = read_image(source.path)
        form = chosen or _usual_format(photo, source.path)
        check_holds(form, photo)
        files = given_files(options, source, depth="depth", focus_mask="mask", matte="matte")
        job = results[form].job(source, _settings(options, files, booster), inputs=files.values())
        if job.finished:
            return job.paths[0] if len(sources) == 1 else None
        mention_gain_map(source.path)
        blurred = _defocus(photo, Namespace(**vars(options) | files), booster, source.path.name)
        (path,) = job.save([encode_photo(blurred, form, options.keep_location, **job.marks)])
        return path

    # For one photo, the path is all that is printed, so that a script can use it.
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
    if not photo.is_plate and photo.premultiplied_by is None:
        return "png"
    return "exr" if path.suffix.lower() == ".exr" else "tiff"


def _names(folder: Path, source: InputFile, ending: str) -> Iterator[Path]:
    return numbered(next(result_names(folder, source, ending)))


def _defocus(photo: Photo, options: Namespace, booster: Booster, label: str) -> Photo:
    from ..boost_core.lens import develop, expose
    from ..models.devices import choose_device
    from ..models.outline_network import find_outlines

    is_linear, device = options.linear or photo.is_plate, choose_device(options.device)
    lens = replace(lens_from(options), input_is_linear=is_linear, curve=None if is_linear else curve_of(photo))
    matte = read_mask(options.matte) if options.matte else None
    exposure = partial(
        expose, focus=focus_from(options), blur=options.blur, lens=lens, matte=matte, finder=find_outlines
    )
    if options.depth:
        depth = depth_from(options, options.depth)
    else:
        # With a blank map first, so that a bad value is refused before the network runs.
        exposure(photo.pixels, np.zeros(photo.pixels.shape[:2], np.float32))
        seen = Photo(with_type(straight(photo).pixels, np.float32)) if options.linear else photo
        depth = booster.boost(for_networks(seen), label)

    def blurred(pixels: np.ndarray) -> np.ndarray:
        return np.asarray(develop(exposure(pixels, depth, device=device), pixels).image)

    alpha = photo.premultiplied_by
    if alpha is not None:
        # The lens takes only a straight alpha, so the light and the alpha go through it one after the other.
        alpha = split_alpha(blurred(unpremultiplied(photo.pixels, alpha)))[1]
    return Photo(blurred(photo.pixels), photo.tags, alpha)
