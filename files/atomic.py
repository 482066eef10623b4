"""Writing a file whole or not at all."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from ..boost_core.errors import DepthBoostError


def digest(*parts: object) -> str:
    """A short name for some content or settings."""
    content = b"\0".join(part if isinstance(part, bytes) else repr(part).encode() for part in parts)
    return hashlib.sha256(content).hexdigest()[:16]


def write_atomically(path: Path, content: bytes) -> None:
    # The same temporary name every time, so that a rerun clears away what a killed run left.
    temporary = path.with_name(f".{digest(path.name)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.write_bytes(content)
        os.replace(temporary, path)
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def cannot_write(path: Path, error: OSError) -> DepthBoostError:
    return DepthBoostError(
        f"Cannot write {path}: {error.strerror}. Free some space, or choose a folder you can write to."
    )


def check_new(path: Path, *suffixes: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise DepthBoostError(f"{path} must end in {' or '.join(suffixes)}.")
    if path.exists():
        raise DepthBoostError(f"{path} exists, and is never overwritten. Choose another name, or delete it.")


def check_writable(folder: Path) -> None:
    """Finds out before the long step, not after it."""
    # Not tempfile, which on Windows retries almost for ever in a folder that denies access.
    probe = folder / f".{os.getpid()}.part"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise cannot_write(folder, error) from error
