"""`depth-boost run`: images, videos and folders to depth files."""

from argparse import Namespace
from pathlib import Path

from ..boost_core.options import Boosting
from ..files.atomic import check_writable, digest, file_digest
from ..files.example import EXAMPLE_PHOTO
from ..files.formats import VIDEO_SUFFIXES, DepthFormat, is_video
from ..files.photos.images import check_header, read_mask, read_srgb
from .batch import work_through
from .booster import Booster
from .options import depth_from, format_from, given_files
from .results import Job, Results
from .sources import PICTURE_SUFFIXES, InputFile, find_sources
from .video import clips_among, run_frames, run_video

STAGES = ("edges", "low", "high", "base", "patches")


def main(options: Namespace) -> int:
    booster = Booster(options)
    form = format_from(options)
    Boosting.check(strength=options.strength)
    # Phones keep a short video beside each photo, so a folder's videos are taken only when asked for.
    suffixes = PICTURE_SUFFIXES | VIDEO_SUFFIXES if options.clip else PICTURE_SUFFIXES
    sources = find_sources(options.inputs + [EXAMPLE_PHOTO] * options.example, suffixes)
    check_writable(options.output)
    pictures = ["preview"] * options.preview + [*STAGES] * options.stages
    results = Results(options.output, [f"_depth{form.suffix}", *(f"_{name}.png" for name in pictures)])

    clips = clips_among(sources) if options.clip else {}

    def work(source: InputFile) -> Path | None:
        if clips.get(source):
            return run_frames(options, clips[source], booster, results)
        if is_video(source.path):
            return run_video(options, source, booster)
        check_header(source.path)
        files = given_files(options, source, base="depth", mask="mask")
        reading = (options.kind, options.polarity, options.far_to_near, options.channel) if "base" in files else None
        contents = {name: file_digest(path) for name, path in files.items()}
        settings = digest(booster.identity, options.strength, contents, reading)
        job = results.job(source, settings, form, files.values())
        if job.finished:
            return None
        encoded = _boost(job, files, pictures, booster, form)
        # Another run may have got there meanwhile.
        return None if job.finished else job.save(encoded)[0]

    return work_through(list(clips) or sources, work)


def _boost(job: Job, files: dict[str, Path], pictures: list[str], booster: Booster, form: DepthFormat) -> list[bytes]:
    """The depth file, then each of the pictures."""
    from torch import Tensor

    from ..boost_core.ops import Size, as_masks
    from ..files.depth.maps import encode_depth
    from .pictures import colour_preview, draw_stages, encode_picture

    options = booster.options
    pixels = read_srgb(job.source.path)
    drawn: dict[str, Tensor] = {}
    depth = booster.boost(
        pixels,
        job.source.path.name,
        draw_stages(pixels, drawn) if options.stages else None,
        own=[depth_from(options, files["base"])] if "base" in files else None,
        masks=as_masks(read_mask(files["mask"]) if "mask" in files else None, Size(*pixels.shape[:2])),
        strength=options.strength,
    )
    if options.preview:
        drawn["preview"] = colour_preview(depth)
    encoded = encode_depth(depth, form, None, **job.marks, **job.kind)
    return [encoded, *(encode_picture(drawn[name], job.marks) for name in pictures)]
