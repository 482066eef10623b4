"""`depth-boost run`: images and folders to depth files."""

from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from ..files.atomic import check_writable, digest, write_atomically
from ..files.example import EXAMPLE_PHOTO
from ..files.formats import DepthFormat
from ..files.images import check_header, read_image
from .main import FAILED, report
from .options import Booster
from .progress import bar
from .sources import InputFile, Names, find_sources, record_of

STAGES = ("edges", "low", "high", "base", "patches")


def main(options: Namespace) -> int:
    booster = Booster(options)
    form = DepthFormat(options.format or "png", options.near, options.far, options.hard_edges)
    sources = find_sources(options.inputs + [EXAMPLE_PHOTO] * options.example)
    check_writable(options.output)
    pictures = ["preview"] * options.preview + [*STAGES] * options.stages
    names = Names(options.output, [f"_depth{form.suffix}", *(f"_{name}.png" for name in pictures)])
    settings = digest(booster.identity, form)

    jobs, finished, failed = [], 0, 0
    for source in sources:
        try:
            check_header(source.path)
            paths, marks = names.claim(source)
        except Exception as error:
            report(error)
            failed += 1
            continue
        records = (record_of(path) for path in paths)
        if all((record.get("content"), record.get("settings")) == (marks["content"], settings) for record in records):
            finished += 1
        else:
            jobs.append((source, paths, {**marks, "settings": settings}))

    # A model that cannot be loaded is reported once, not for every file.
    written = 0
    if jobs and booster.networks:
        for source, paths, marks in bar(jobs, unit="image", shown=len(jobs) > 1):
            try:
                _boost(source, dict(zip(["depth", *pictures], paths, strict=True)), marks, booster, form)
            except Exception as error:
                report(error)
                failed += 1
            else:
                tqdm.write(str(paths[0]))
                written += 1
    print(f"{written} written, {finished} already finished, {failed} failed")
    return FAILED if failed else 0


def _boost(
    source: InputFile, paths: dict[str, Path], marks: dict[str, str], booster: Booster, form: DepthFormat
) -> None:
    from torch import Tensor

    from ..files.depth_files import encode_depth
    from .pictures import colour_preview, draw_stages, encode_picture

    pixels = read_image(source.path).pixels
    pictures: dict[str, Tensor] = {}
    depth = booster.boost(pixels, source.path.name, draw_stages(pixels, pictures) if STAGES[0] in paths else None)
    if "preview" in paths:
        pictures["preview"] = colour_preview(depth)
    for name, picture in pictures.items():
        write_atomically(paths[name], encode_picture(picture, marks))
    write_atomically(paths["depth"], encode_depth(depth, form, None, **marks))
