"""Which files a command reads, and under which names their results are written."""

import os
from collections.abc import Iterator, Sequence
from glob import glob
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from ..boost_core.errors import DepthBoostError
from ..files.atomic import digest
from ..files.images import SUFFIXES
from ..files.record import read_record

# File systems allow 255 bytes for a name, and ours add up to this many to the stem.
MAX_STEM_BYTES = 255 - 32


class InputFile(NamedTuple):
    """`relative` is its path below the folder that was named, which the output folder mirrors."""

    path: Path
    relative: Path


def find_sources(inputs: Sequence[Path]) -> list[InputFile]:
    """Folders are searched at every depth, passing over hidden files and our own results."""
    sources: dict[Path, InputFile] = {}
    for given in (path for pattern in inputs for path in _expanded(pattern)):
        found = [InputFile(given, Path(given.name))]
        if given.is_dir():
            paths = sorted(path for path in given.rglob("*") if path.suffix.lower() in SUFFIXES and path.is_file())
            found = [InputFile(path, path.relative_to(given)) for path in paths]
            found = [each for each in found if not _hidden(each.relative) and not record_of(each.path)]
        for source in found:
            sources.setdefault(source.path.resolve(), source)
    if not sources:
        raise DepthBoostError("There are no images to work on. Name image files, or a folder that holds some.")
    return list(sources.values())


def _expanded(pattern: Path) -> list[Path]:
    """Windows' shells leave wildcards to the program. Only * and ? are such: brackets are common in real names."""
    if os.path.lexists(pattern):
        return [pattern]
    return sorted(map(Path, glob(str(pattern).replace("[", "[[]"), recursive=True))) or [pattern]


def _hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def record_of(path: Path) -> dict[str, Any]:
    try:
        return read_record(path)
    except DepthBoostError:
        return {}


class Names:
    """Gives each source result files that belong to no other source or program, in this run or an earlier one."""

    def __init__(self, folder: Path, endings: Sequence[str]) -> None:
        self.folder, self.endings = folder, endings
        self.taken: set[str] = set()

    def claim(self, source: InputFile) -> tuple[list[Path], dict[str, str]]:
        """One path for each ending, and the fields that mark them as this source's. Neither reveals its path."""
        marks = {"source": digest(str(source.path.resolve())), "content": digest(source.path.read_bytes())}
        for stem in _stems(source.relative):
            paths = [self.folder / source.relative.parent / (stem + ending) for ending in self.endings]
            # Windows and macOS do not tell upper from lower case.
            key = str(paths[0]).casefold()
            if key not in self.taken and all(not path.exists() or marks.items() & _marks(path) for path in paths):
                self.taken.add(key)
                return paths, marks
        raise AssertionError("the stems never end")


def _marks(path: Path) -> set[tuple[str, str]]:
    return {(name, str(value)) for name, value in record_of(path).items()}


def result_names(folder: Path, source: InputFile, ending: str) -> Iterator[Path]:
    """The names that a source's result may take, best first, without end."""
    return (folder / source.relative.parent / (stem + ending) for stem in _stems(source.relative))


def _stems(relative: Path) -> Iterator[str]:
    stem = relative.stem.encode(errors="surrogateescape")[:MAX_STEM_BYTES].decode(errors="ignore")
    yield stem
    yield (typed := f"{stem}_{relative.suffix[1:6].lower()}")
    yield from (f"{typed}_{number}" for number in count(2))
