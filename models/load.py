"""From a name or a path to a network that is ready to run."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from ..boost_core.errors import DepthBoostError
from ..boost_core.estimating import Backend
from ..boost_core.options import Boosting
from .catalogue import DEFAULT_MODEL, MODELS
from .checkpoint import identify, read_tensors, reading
from .describe import describe, model_named
from .devices import choose_device, choose_dtype
from .locate import fetch, search_folders
from .network import Body, Network

if TYPE_CHECKING:
    from .download import DownloadProgress


def load_backend(
    model: str | Path = DEFAULT_MODEL,
    *,
    device: str | torch.device = "auto",
    precision: str = Boosting.precision,
    folders: Sequence[str | Path] = (),
) -> Backend:
    """Loads a model by its fixed name, its `transformers` folder or its original checkpoint file.

    A name is looked for in `folders` and the usual places, and downloaded once if it is not there.
    """
    chosen = choose_device(device)
    network = load_network(model, chosen, choose_dtype(precision, chosen), search_folders(folders))
    return network.to(chosen).backend()


def load_network(
    name_or_path: str | Path,
    device: torch.device,
    dtype: torch.dtype,
    folders: Sequence[Path],
    progress: DownloadProgress | None = None,
) -> Network:
    """Prepared for `device` but still on the CPU, so that a host can decide when to move it."""
    named = MODELS.get(name_or_path) if isinstance(name_or_path, str) else None
    path = fetch(named, folders, progress) if named else Path(name_or_path).expanduser()
    if path.is_file():
        tensors = read_tensors(path)
        model = model_named(identify(tensors, path), path)
        if named and model != named:
            raise DepthBoostError(f"{path} holds {model.name}, not {named.name}. Give the file its own name back.")
        with reading(path):
            body = build_body(model.name, tensors)
    else:
        from .transformers_models import load_folder

        model = named or describe(name_or_path)
        with reading(path):
            body = load_folder(path)
    return Network(body, model, device, dtype)


def build_body(name: str, tensors: dict[str, Tensor]) -> Body:
    # Each family's library takes seconds to import, so only the one in use is.
    if MODELS[name].spec.convolutional:
        from . import resnet_models

        return resnet_models.from_tensors(name, tensors)
    from . import depth_anything

    return depth_anything.from_tensors(tensors)
