"""Paths as they are typed, of which Windows' shells expand nothing."""

import os
from argparse import ArgumentTypeError
from pathlib import Path

from ..files.windows_names import DEVICE, ILLEGAL

WILDCARDS = "*?"


def name_or_path(text: str) -> str:
    """A backslash before a closing quote escapes it, so the quote arrives too, with any arguments after it."""
    if os.name == "nt":
        text = text.removesuffix('"')
        if '"' in text:
            quoted = text.partition('"')[0]
            raise ArgumentTypeError(f'the quoted path "{quoted}\\" ends in a backslash. Leave that backslash out.')
    return os.path.expanduser(text)


def pattern(text: str) -> Path:
    """An input, which may hold wildcards."""
    return _legal(Path(name_or_path(text)), WILDCARDS)


def path(text: str) -> Path:
    return _legal(Path(name_or_path(text)))


def real_path(given: Path) -> str:
    """Without links, where the disk can say. On Windows, some virtual drives cannot."""
    try:
        return os.path.realpath(given)
    except OSError:
        return os.path.abspath(given)


def _legal(given: Path, allowed: str = "") -> Path:
    if os.name != "nt":
        return given
    for name in given.parts[bool(given.anchor) :]:
        if letters := [letter for letter in ILLEGAL.findall(name) if letter not in allowed]:
            raise ArgumentTypeError(f"Windows does not allow {letters[0]!r} in the name {name}. Choose another name.")
        if DEVICE.match(name):
            raise ArgumentTypeError(f"Windows keeps the name {name} for a device. Choose another name.")
    return given
