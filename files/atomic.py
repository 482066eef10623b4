"""Writing a file whole or not at all, and never over one that another writer has just made."""

import errno
import hashlib
import os
import platform
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import chain
from pathlib import Path
from typing import cast

import psutil

from ..boost_core.errors import DepthBoostError

# On Windows a virus scanner, the indexer or a viewer holds a file for a moment. Seconds to wait between tries.
RETRY_PAUSES = (0.01, 0.03, 0.1, 0.3, 1, 2)
# File systems allow 255 bytes for a name. This leaves room for our endings and numbers.
MAX_STEM_BYTES = 255 - 32
# A stamp reads 8 MB: all of a small file, and some of every large tensor in a depth network's.
STAMP_SAMPLES, STAMP_BYTES = 512, 1 << 14


def shortened(stem: str) -> str:
    return stem.encode(errors="surrogateescape")[:MAX_STEM_BYTES].decode(errors="ignore")


def digest(*parts: object) -> str:
    """A short name for some content or settings."""
    content = b"\0".join(part if isinstance(part, bytes) else repr(part).encode() for part in parts)
    return hashlib.sha256(content).hexdigest()[:16]


def file_digest(path: Path) -> str:
    """The `digest` of a file's bytes, however many there are."""
    state = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(1 << 20):
            state.update(block)
    return state.hexdigest()[:16]


def file_stamp(path: Path) -> str:
    """A `digest` that is quick for a file of any size: its times, and samples of it, since a copy may keep those."""
    status, samples = path.stat(), []
    with path.open("rb") as stream:
        for index in range(STAMP_SAMPLES + 1):
            stream.seek(max(0, status.st_size - STAMP_BYTES) * index // STAMP_SAMPLES)
            samples.append(stream.read(STAMP_BYTES))
    return digest(status.st_size, status.st_mtime_ns, status.st_ctime_ns, *samples)


@contextmanager
def temporary_for(path: Path) -> Iterator[Path]:
    """A hidden name of this writer's own, beside `path` and with its suffix. Whatever is left there is removed."""
    # Not tempfile, which on Windows retries almost for ever in a folder that denies access.
    temporary = path.with_name(f"{_temporary_prefix()}{os.getpid()}-{secrets.token_hex(4)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _clear_abandoned(path.parent.absolute())
        yield temporary
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _once_unlocked(action: Callable[[], None]) -> None:
    for pause in RETRY_PAUSES:
        with suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def move_over(temporary: Path, path: Path) -> None:
    _once_unlocked(lambda: os.replace(temporary, path))


def check_unlocked(path: Path) -> None:
    """A file that another program holds cannot be read, so there is no telling whose it is."""
    try:
        _once_unlocked(lambda: path.open("rb").close())
    except FileNotFoundError:
        pass
    except OSError as error:
        raise cannot_write(path, error) from error


def move_if_free(temporary: Path, path: Path) -> bool:
    """Of any number of writers who want one name, exactly one gets it."""
    # Not a hard link, which memory cards and many network drives lack.
    try:
        path.touch(exist_ok=False)
    except OSError:
        if os.path.lexists(path):
            return False
        raise
    try:
        move_over(temporary, path)
    except BaseException:
        if temporary.exists():
            path.unlink()
        raise
    return True


def publish(temporary: Path, names: Iterable[Path]) -> Path:
    """Moves a finished file to the first of `names` that is free, and returns that."""
    for path in names:
        if move_if_free(temporary, path):
            return path
    raise _exists(path)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """Where to write it. It takes its own name only once it is whole, and never replaces a file."""
    with temporary_for(path) as temporary:
        yield temporary
        publish(temporary, [path])


def write_new(path: Path, content: bytes, other_names: Iterable[Path] = ()) -> Path:
    """Never replaces a file. If `path` is taken, `other_names` are tried in turn."""
    with temporary_for(path) as temporary:
        temporary.write_bytes(content)
        return publish(temporary, chain([path], other_names))


def write_atomically(path: Path, content: bytes) -> None:
    """Replaces whatever is at `path`."""
    with temporary_for(path) as temporary:
        temporary.write_bytes(content)
        move_over(temporary, path)


def cannot_write(path: Path, error: OSError) -> DepthBoostError:
    if error.errno in (errno.EINVAL, errno.ENAMETOOLONG):
        return DepthBoostError(
            f"Cannot write {path}: its disk does not allow that name. Choose a shorter or plainer one."
        )
    return DepthBoostError(
        f"Cannot write {path}: {error.strerror or error}. "
        "Free some space, close any program that has it open, or choose a folder you can write to."
    )


def check_new(path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise DepthBoostError(f"{path} must end in {' or '.join(suffixes)}.")
    if path.exists():
        raise _exists(path)


def check_writable(folder: Path) -> None:
    """Finds out before the long step, not after it."""
    try:
        with temporary_for(folder / "probe") as probe:
            probe.touch()
    except DepthBoostError as error:
        raise cannot_write(folder, cast(OSError, error.__cause__)) from error


def _exists(path: Path) -> DepthBoostError:
    return DepthBoostError(f"{path} exists, and is never overwritten. Choose another name, or delete it.")


def _temporary_prefix() -> str:
    """Names the machine, since a process id means nothing to another that shares the folder."""
    return f".part-{digest(platform.node())[:6]}-"


@cache
def _clear_abandoned(folder: Path) -> None:
    """Removes what killed runs left."""
    for path in folder.glob(f"{_temporary_prefix()}*"):
        with suppress(OSError, ValueError):
            if not psutil.pid_exists(int(path.name.split("-")[2])):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
