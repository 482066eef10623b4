"""Which files a command reads, and the names that their results may take."""

import os
import stat
from collections.abc import Collection, Iterator, Sequence
from glob import escape, glob
from itertools import chain, count, islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple

from ..boost_core.errors import DepthBoostError
from ..boost_core.notices import notify
from ..files.atomic import file_digest, shortened
from ..files.depth.embedded import embedded_depth
from ..files.formats import is_video
from ..files.photos.images import SUFFIXES, UNREAD_SUFFIXES, opened
from ..files.record import RECORD, parse_record
from .paths import WILDCARDS, real_path

PICTURE_SUFFIXES = SUFFIXES | UNREAD_SUFFIXES
# Where a folder holds a map or a mask for each photo, these are looked for, in this order.
COMPANION_SUFFIXES = (".png", ".exr", ".tif", ".tiff", ".pfm", ".npy", ".jpg")
# Systems keep deleted files and thumbnails in these, and only their own disks mark them as hidden.
SYSTEM_FOLDERS = ("$recycle.bin", "recycler", "system volume information", "__macosx", "@eadir", "#recycle")


class InputFile(NamedTuple):
    """`relative` is its path below the folder that was named, which the output folder mirrors."""

    path: Path
    relative: Path


def find_sources(inputs: Sequence[Path], suffixes: Collection[str] = PICTURE_SUFFIXES) -> list[InputFile]:
    """Folders are searched at every depth. What cannot be read is listed too, so that it is reported in its turn."""
    sources: dict[str, InputFile] = {}
    named = [path for pattern in inputs for path in _expanded(pattern)]
    for given in named:
        found = [InputFile(given, Path(given.name))]
        if os.path.isdir(given):
            found = [InputFile(path, path.relative_to(given)) for path in _search(given, suffixes)]
        for source in found:
            sources.setdefault(real_path(source.path), source)
    photos = [source for source in sources.values() if not record_of(source.path)]
    # A shell's *.png names our results along with the photos. Whoever names nothing else means them.
    photos = photos or [source for source in sources.values() if source.path in inputs]
    if skipped := len(sources) - len(photos):
        notify(f"Passed over {skipped} of Depth Boost's own results.")
    if not photos:
        raise DepthBoostError("There are no images to work on. Name image files, or a folder that holds some.")
    return photos


def check_matched(path: Path) -> None:
    if not os.path.lexists(path) and any(letter in str(path) for letter in WILDCARDS):
        raise DepthBoostError(f"No file matches {path}. Check the folder and the extension.")


def read_record(path: Path) -> dict[str, Any]:
    if is_video(path):
        from ..files.video.reading import read_tags

        return parse_record(read_tags(path).get(RECORD))
    with opened(path) as (file, _):
        return parse_record(file.record)


def record_of(path: Path) -> dict[str, Any]:
    try:
        return read_record(path) if os.path.isfile(path) else {}
    except DepthBoostError:
        return {}


def result_names(folder: Path, source: InputFile, ending: str) -> Iterator[Path]:
    """The names that a source's result may take, best first, without end."""
    stem = shortened(source.relative.stem)
    place = folder / source.relative.parent
    typed = f"{stem}_{source.relative.suffix[1:6].lower()}"
    yield place / f"{stem}{ending}"
    yield place / f"{typed}{ending}"
    yield from (place / f"{typed}_{number}{ending}" for number in count(2))


def numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}_{number}") for number in count(2))


def companion(given: Path, source: InputFile, word: str) -> Path:
    """`given` itself, or if it is a folder, the source's own `<stem>_<word>` or `<stem>` file in it."""
    if not given.is_dir():
        return given
    # `run` may have had to give this photo's depth a later name, the first being another photo's.
    content = file_digest(source.path)
    for suffix in (".png", ".exr"):
        plain, typed = islice(result_names(given, source, ending := f"_{word}{suffix}"), 2)
        later = typed.parent.glob(f"{escape(typed.name.removesuffix(ending))}_*{ending}")
        for path in chain([plain, typed], later):
            if record_of(path).get("content") == content:
                return path
    stem = source.relative.with_suffix("")
    for path in (given / f"{stem}{ending}{suffix}" for ending in (f"_{word}", "") for suffix in COMPANION_SUFFIXES):
        if path.is_file() and not path.samefile(source.path):
            if record_of(path).get("content", content) != content:
                raise DepthBoostError(f"{path} was made from another photo than {source.path}. Name it to use it.")
            return path
    if word == "depth" and (own := given / source.relative).is_file() and _holds_depth(own):
        return own
    raise DepthBoostError(f"{given} has no {word} for {source.path}. Add {stem}_{word}.png, or .exr or .tif.")


def _holds_depth(path: Path) -> bool:
    with opened(path) as (_, stream):
        return embedded_depth(stream) is not None


def _expanded(pattern: Path) -> list[Path]:
    """Windows' shells leave wildcards to the program. Only * and ? are such: brackets are common in real names."""
    if os.path.lexists(pattern):
        return [pattern]
    matches = sorted(map(Path, glob(str(pattern).replace("[", "[[]"), recursive=True)))
    # What is hidden counts only where it is named, and not where a wildcard has found it.
    named = len(list(takewhile(lambda name: not set(name) & set(WILDCARDS), pattern.parts)))
    visible = [
        path
        for path in matches
        if not any(_is_hidden(each) for each in (path, *path.parents) if len(each.parts) > named)
    ]
    return visible or [pattern]


def _is_hidden(path: Path) -> bool:
    if path.name.startswith(".") or path.name.casefold() in SYSTEM_FOLDERS:
        return True
    try:
        status = path.lstat()
    except OSError:
        return False
    on_windows = getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN
    on_a_mac = getattr(status, "st_flags", 0) & stat.UF_HIDDEN
    return bool(on_windows or on_a_mac)


def _search(root: Path, suffixes: Collection[str]) -> list[Path]:
    """Passes over hidden files. Linked folders come last, so that a file inside `root` keeps its own name."""
    found = []
    folders = [root]
    links = list[Path]()
    # A link to a folder above would bring in all of the disk.
    seen = set(Path(real_path(root)).parents)
    while folders or links:
        folder = (folders or links).pop(0)
        if (real := Path(real_path(folder))) in seen:
            continue
        seen.add(real)
        try:
            paths = sorted(path for path in folder.iterdir() if not _is_hidden(path))
        except OSError:
            found.append(folder)
            continue
        for path in paths:
            if os.path.isdir(path):
                (links if path.is_symlink() else folders).append(path)
            elif os.path.isfile(path):
                found += [path] * (path.suffix.lower() in suffixes)
            # A broken link without an extension has probably lost a folder.
            elif not os.path.exists(path) and path.suffix.lower() in ("", *suffixes):
                found.append(path)
    return sorted(found)
