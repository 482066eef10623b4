"""Runs one command, and turns every failure into a line of text and an exit code."""

import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ..boost_core.errors import DepthBoostError, is_out_of_memory
from .parser import make_parser

FAILED, INTERRUPTED = 1, 130


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A redirected stream may lack the letters of a file's name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Commands import torch, which takes seconds, only once their input has passed its checks.
        return int(import_module(f".{options.command}", __package__).main(options) or 0)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        report(error)
        return FAILED


def report(error: Exception) -> None:
    if os.environ.get("DEPTH_BOOST_DEBUG"):
        raise error
    if isinstance(error, DepthBoostError):
        message = str(error)
    elif isinstance(error, OSError) and error.filename:
        message = f"{error.filename}: {error.strerror}. Check the path and its permissions."
    elif is_out_of_memory(error):
        message = "Out of memory. Close other programs, or use a smaller model or image, or --device cpu."
    else:
        message = f"Unexpected {type(error).__name__}: {error}. Set DEPTH_BOOST_DEBUG=1 for details."
    print(f"depth-boost: {message}", file=sys.stderr)
