"""Whether a model's files are what their names say, to the last byte."""

import json
import pickle
import zipfile
from pathlib import Path

from safetensors import SafetensorError, safe_open

CONFIG = "config.json"
WEIGHTS = ("model.safetensors", "pytorch_model.bin")


def is_whole_model(folder: Path) -> bool:
    """Whether a `transformers` folder has its configuration and all of its weights."""
    try:
        indices = [json.loads(path.read_bytes())["weight_map"] for path in folder.glob("*.index.json")]
        choices = [[name] for name in WEIGHTS] + [set(index.values()) for index in indices]
        return is_whole(folder / CONFIG) and any(all(is_whole(folder / name) for name in names) for names in choices)
    except OSError, ValueError, KeyError:
        return False


def is_whole(path: Path, suffix: str = "") -> bool:
    """Of a configuration, or of weights in either format. suffix: which it is, if its own does not say."""
    suffix = suffix or path.suffix
    try:
        if suffix == ".json":
            return "model_type" in json.loads(path.read_bytes())
        if suffix == ".safetensors":
            with safe_open(path, "numpy"):
                return True
        # A zip keeps its index at its end. Older pickles have no way to tell.
        with path.open("rb") as file:
            return file.read(1) == pickle.PROTO or zipfile.is_zipfile(path)
    except OSError, ValueError, TypeError, SafetensorError:
        return False
