"""Runs one command, and turns every failure into a line of text and an exit code."""

import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ..boost_core.errors import DepthBoostError, is_out_of_memory
from ..boost_core.notices import LOG
from .parser import make_parser

FAILED = 1
INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected stream may lack the letters of a file's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    notices = logging.StreamHandler()
    notices.setFormatter(logging.Formatter("depth-boost: %(message)s"))
    LOG.addHandler(notices)
    try:
        # Commands import torch, which takes seconds, only once their input has passed its checks.
        return int(import_module(f".{options.command}", __package__).main(options) or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        report(error)
        return FAILED
    finally:
        LOG.removeHandler(notices)


def report(error: Exception, about: str = "") -> None:
    if os.environ.get("DEPTH_BOOST_DEBUG"):
        raise error
    print(f"depth-boost: {about}{explained(error)}", file=sys.stderr)


def explained(error: Exception) -> str:
    if isinstance(error, DepthBoostError):
        return str(error)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}. Check the path and its permissions."
    if is_out_of_memory(error):
        return "Out of memory. Close other programs, or use a smaller model or image, or --device cpu."
    return f"Unexpected {type(error).__name__}: {error}. Set DEPTH_BOOST_DEBUG=1 for details."
