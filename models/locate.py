"""Finding a model's files: on disk first, then by one download."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..boost_core.errors import DepthBoostError
from .catalogue import MODELS, Model
from .whole_files import is_whole_model

if TYPE_CHECKING:
    from .download import DownloadProgress

# Deep enough for controlnet_aux's `publisher/repository/file` and the hub's `repository/snapshots/commit/file`.
SEARCH_DEPTH = 3


def search_folders(given: Sequence[str | Path] = ()) -> list[Path]:
    """Where models are looked for. The first is where users are told to put them."""
    named = [*given, *os.environ.get("DEPTH_BOOST_MODELS", "").split(os.pathsep)]
    folders = [*named, Path.home() / ".cache" / "depth-boost", os.environ.get("AUX_ANNOTATOR_CKPTS_PATH")]
    return [Path(folder).expanduser() for folder in folders if folder]


def find_file(names: Sequence[str], folders: Sequence[Path]) -> Path | None:
    from huggingface_hub.constants import HF_HUB_CACHE

    patterns = ["*/" * depth + name for depth in range(SEARCH_DEPTH + 1) for name in names]
    found = (path for folder in (*folders, Path(HF_HUB_CACHE)) for pattern in patterns for path in folder.glob(pattern))
    return next((path for path in found if path.is_file()), None)


def find(model: Model, folders: Sequence[Path]) -> Path | None:
    """A `transformers` folder or an original checkpoint, without touching the network."""
    from huggingface_hub import try_to_load_from_cache

    if model.repository:
        names = model.name, model.repository.partition("/")[2]
        cached = (
            try_to_load_from_cache(model.repository, "config.json", revision=each) for each in (model.revision, None)
        )
        places = [folder / name for folder in folders for name in names]
        places += [Path(config).parent for config in cached if isinstance(config, str)]
        if found := next(filter(is_whole_model, places), None):
            return found
    return find_file(model.files, folders)


def fetch(model: Model, folders: Sequence[Path], progress: DownloadProgress | None = None) -> Path:
    if path := find(model, folders):
        return path
    if not model.repository:
        raise DepthBoostError(
            f"{model.name} is never downloaded (its terms: {model.spec.licence}). Get {model.files[0]} from "
            f"{model.publisher}, and put it in {folders[0]}. {_on_disk(folders)}"
        )
    from .download import cause_of, download

    try:
        return download(model, progress)
    except Exception as error:  # The hub's, its HTTP client's and the file system's errors have no common base.
        halves = [folder / model.name for folder in folders if (folder / model.name).is_dir()]
        state = f"is half-downloaded in {halves[0]}" if halves else "is not on disk"
        raise DepthBoostError(
            f"{_on_disk(folders)} Choose a model on disk, or check the connection and try again: "
            f"{model.name} {state}, and downloading it failed ({cause_of(error)}). "
            "Behind a proxy, set HTTPS_PROXY, and SSL_CERT_FILE if it has its own certificate; "
            "to use a mirror, set HF_ENDPOINT to its address. Or put config.json and "
            f"{model.weights} from https://huggingface.co/{model.repository} in {folders[0] / model.name}."
        ) from error


def _on_disk(folders: Sequence[Path]) -> str:
    return f"Models already on disk: {', '.join(name for name in MODELS if find(MODELS[name], folders)) or 'none'}."
