"""Giving each source result files of its own, in this run, an earlier one, or one that is running now."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from ..files.atomic import check_unlocked, digest, file_digest, move_if_free, move_over, temporary_for
from ..files.formats import DepthFormat
from ..files.photos.images import is_whole
from .paths import real_path
from .sources import InputFile, record_of, result_names

Names = Callable[[Path, InputFile, str], Iterator[Path]]


class Results:
    """A result is known by its photo's content, since the next memory card has other photos at the same paths."""

    def __init__(self, folder: Path, endings: Sequence[str], names: Names = result_names) -> None:
        self.folder = folder
        self.endings = endings
        self.names = names
        self.started = time.time()
        self.owners: dict[str, Path] = {}

    def job(
        self, source: InputFile, settings: str, form: DepthFormat | None = None, inputs: Iterable[Path] = ()
    ) -> Job:
        """With a depth format, a result replaces the photo's earlier one in that format. Without, it replaces none."""
        marks = {"source": digest(real_path(source.path)), "content": file_digest(source.path)}
        kind = {"format": form.name, "variant": digest(form)} if form else {"settings": settings}
        return Job(self, source, marks | {"settings": settings}, kind, (source.path, *inputs))


@dataclass(frozen=True)
class Job:
    """marks: for the record of each file; none reveals a path. kind: what an earlier file must share to be replaced.

    inputs: the files that it reads, which it never replaces.
    """

    results: Results
    source: InputFile
    marks: Mapping[str, str]
    kind: Mapping[str, str]
    inputs: Sequence[Path]

    @property
    def paths(self) -> Sequence[Path]:
        """One for each ending: where the results are, or would go now."""
        return next(self._places())

    @property
    def finished(self) -> bool:
        return all(self.is_at(path) and is_whole(path) for path in self.paths)

    def is_at(self, path: Path) -> bool:
        """By one reading of the record, since another run may take a name that was free a moment ago."""
        record = record_of(path)
        return self._is_like(record) and record.get("settings") == self.marks["settings"]

    def save(self, contents: Sequence[bytes]) -> list[Path]:
        """One content for each ending."""
        with ExitStack() as stack:
            temporaries = [stack.enter_context(temporary_for(path)) for path in self.paths]
            for temporary, content in zip(temporaries, contents, strict=True):
                temporary.write_bytes(content)
            return self.publish(temporaries)

    def publish(self, temporaries: Sequence[Path]) -> list[Path]:
        """One finished file for each ending. Names are claimed only now, so a killed run holds none."""
        places = self._places()
        saved = []
        paths = next(places)
        for index, temporary in enumerate(temporaries):
            while not self._move(temporary, paths[index]):
                paths = next(places)
            saved.append(paths[index])
        return saved

    def _places(self) -> Iterator[Sequence[Path]]:
        results = self.results
        for paths in zip(*(results.names(results.folder, self.source, each) for each in results.endings), strict=True):
            if all(not os.path.lexists(path) or self._may_replace(path) for path in paths):
                # Windows and macOS do not tell upper from lower case.
                owner = results.owners.setdefault(str(paths[0]).casefold(), self.source.path)
                if owner == self.source.path:
                    yield paths

    def _is_like(self, record: Mapping[str, object]) -> bool:
        """Made from this photo, and of this kind. Previews do not state a kind, since they serve every one."""
        same_kind = all(record.get(key, value) == value for key, value in self.kind.items())
        return same_kind and record.get("content") == self.marks["content"]

    def _may_replace(self, path: Path) -> bool:
        if not os.path.isfile(path) or any(map(path.samefile, self.inputs)):
            return False
        check_unlocked(path)
        record = record_of(path)
        if not self._is_like(record):
            return False
        # Whoever starts two runs at once with different settings wants both results.
        is_rival = self.results.started < path.stat().st_mtime <= time.time()
        return not is_rival or record.get("settings") == self.marks["settings"]

    def _move(self, temporary: Path, path: Path) -> bool:
        if not self._may_replace(path):
            return move_if_free(temporary, path)
        move_over(temporary, path)
        return True
