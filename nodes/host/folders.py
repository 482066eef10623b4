"""The host's input and output folders."""

import json
import os
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import folder_paths
from comfy.cli_args import args
from comfy_api.latest import io, ui

from ...boost_core.errors import DepthBoostError
from ...boost_core.ops import Size
from ...files.atomic import cannot_write
from ..prefixes import leads_out, usable_prefix


def workflow_text(node: Any) -> dict[str, str]:
    """What a PNG needs for the canvas to restore its graph."""
    if args.disable_metadata:
        return {}
    parts = {"prompt": node.hidden.prompt, **(node.hidden.extra_pnginfo or {})}
    return {key: json.dumps(value) for key, value in parts.items() if value is not None}


def input_files() -> list[Path]:
    return sorted(path for path in Path(folder_paths.get_input_directory()).iterdir() if path.is_file())


def input_path(name: str) -> Path:
    """The host refuses any name that leads out of its folders."""
    name = name.replace("\\", "/")
    if not folder_paths.exists_annotated_filepath(name):
        raise DepthBoostError(f"{name!r} is not in ComfyUI's input folder. Upload the file, or choose another.")
    return Path(folder_paths.get_annotated_filepath(name))


def input_problem(name: str | None) -> bool | str:
    """For `validate_inputs`, in place of the list's own check, so that a file uploaded a moment ago is accepted."""
    try:
        return name is None or bool(input_path(name))
    except DepthBoostError as error:
        return str(error)


def input_stamp(name: str) -> tuple[int, int]:
    status = input_path(name).stat()
    return status.st_mtime_ns, status.st_size


def output_paths(prefix: str, suffix: str, size: Size) -> Iterator[Path]:
    """Names that are not taken yet, numbered as the host numbers its own. Claim one with `write_new` or `publish`."""
    root = folder_paths.get_output_directory()
    prefix = usable_prefix(prefix, datetime.now())
    # A linked folder may lead out too.
    if not folder_paths.is_within_directory(root, os.path.join(root, prefix + "_")):
        raise leads_out(prefix)
    try:
        folder, name, first, *_ = folder_paths.get_save_image_path(prefix, root, size.width, size.height)
    except OSError as error:
        raise cannot_write(Path(root, prefix), error) from error
    paths = (Path(folder, f"{name}_{number:05}_{suffix}") for number in count(first))
    return (path for path in paths if not path.exists())


def saved(paths: list[Path]) -> list[Any]:
    root = folder_paths.get_output_directory()
    folders = (Path(os.path.relpath(path.parent, root)).as_posix().removesuffix(".") for path in paths)
    return [
        ui.SavedResult(path.name, folder, io.FolderType.output) for path, folder in zip(paths, folders, strict=True)
    ]
