"""Finding a model's files: on disk first, then by one download."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..boost_core.errors import DepthBoostError
from .catalogue import MODELS, Model

# Deep enough for controlnet_aux's `publisher/repository/file` and the hub's `repository/snapshots/commit/file`.
SEARCH_DEPTH = 3
CONFIGURATION = ("config.json", "preprocessor_config.json")


def search_folders(given: Sequence[str | Path] = ()) -> list[Path]:
    """Where models are looked for. The first is where users are told to put them."""
    named = [*given, *os.environ.get("DEPTH_BOOST_MODELS", "").split(os.pathsep)]
    folders = [*named, Path.home() / ".cache" / "depth-boost", os.environ.get("AUX_ANNOTATOR_CKPTS_PATH")]
    return [Path(folder) for folder in folders if folder]


def find_file(names: Sequence[str], folders: Sequence[Path]) -> Path | None:
    from huggingface_hub.constants import HF_HUB_CACHE

    patterns = ["*/" * depth + name for depth in range(SEARCH_DEPTH + 1) for name in names]
    found = (path for folder in (*folders, Path(HF_HUB_CACHE)) for pattern in patterns for path in folder.glob(pattern))
    return next((path for path in found if path.is_file()), None)


def find(model: Model, folders: Sequence[Path]) -> Path | None:
    """A `transformers` folder or an original checkpoint, without touching the network."""
    from huggingface_hub import try_to_load_from_cache

    if model.repository:
        for folder in folders:
            for name in (model.name, model.repository.partition("/")[2]):
                if (folder / name / "config.json").is_file():
                    return folder / name
        weights, config = (try_to_load_from_cache(model.repository, name) for name in (model.weights, "config.json"))
        if isinstance(weights, str) and isinstance(config, str):
            return Path(weights).parent
    return find_file(model.files, folders)


def fetch(model: Model, folders: Sequence[Path]) -> Path:
    from huggingface_hub import snapshot_download

    if path := find(model, folders):
        return path
    if not model.repository:
        raise DepthBoostError(
            f"{model.name} is never downloaded (its terms: {model.spec.licence}). Get {model.files[0]} from its "
            f"publisher and put it in {folders[0]}. {_on_disk(folders)}"
        )
    try:
        folder = Path(snapshot_download(model.repository, allow_patterns=[*CONFIGURATION, model.weights]))
        # Offline, the library hands back an interrupted download as if it were whole.
        (folder / model.weights).stat()
    except Exception as error:  # The hub's, its HTTP client's and the file system's errors have no common base.
        cause = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        raise DepthBoostError(
            f"{model.name} is not on disk, and downloading it failed ({cause}). Check the connection, or put "
            f"config.json and {model.weights} from https://huggingface.co/{model.repository} in "
            f"{folders[0] / model.name}. {_on_disk(folders)}"
        ) from error
    return folder


def _on_disk(folders: Sequence[Path]) -> str:
    return f"Models already on disk: {', '.join(name for name in MODELS if find(MODELS[name], folders)) or 'none'}."
