"""Choosing the depth network."""

from pathlib import Path
from typing import Any

import torch

from ..boost_core.errors import check_choice
from ..boost_core.options import Boosting
from ..models.catalogue import DEFAULT_MODEL, MODELS
from ..models.core_networks import core_network
from ..models.devices import choose_dtype
from ..models.load import load_network
from ..models.locate import search_folders
from ..models.whole_files import is_whole_model
from .host import display, io, memory, model_files
from .host.text import show_text
from .sockets import BACKEND, CATEGORY, widgets


def _models() -> dict[str, str | Path]:
    """The fixed names, then the user's own `transformers` folders by their bare names."""
    local = {
        path.parent.name: path.parent
        for folder in model_files.own_folders()
        for path in sorted(folder.glob("*/config.json"))
        if is_whole_model(path.parent)
    }
    return {**{name: name for name in MODELS}, **{name: path for name, path in local.items() if name not in MODELS}}


def _show_download(done: int, total: int, speed: float) -> None:
    display.check_cancelled()
    show_text(f"Downloading: {done / 1e6:.0f} of {total / 1e6:.0f} MB, at {speed / 1e6:.1f} MB/s")


class LoadDepthBackend(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        terms = "\n".join(f"{model.name}: {model.spec.licence}, {model.megabytes} MB" for model in MODELS.values())
        tooltip = f"Larger models are slower and see more.\n{terms}"
        return io.Schema(
            "LoadDepthBackend",
            "Depth Boost Backend",
            CATEGORY,
            description="Loads a depth network from disk, or downloads it once.",
            search_aliases=["depth boost", "load depth backend", "depth backend", "depth model"],
            inputs=[
                io.Combo.Input("model", options=list(_models()), default=DEFAULT_MODEL, tooltip=tooltip),
                *widgets(Boosting.declared("precision")),
            ],
            outputs=[BACKEND.Output("backend", tooltip="The network, for Depth Boost or its stages.")],
        )

    @classmethod
    def execute(cls, model: str, precision: str) -> io.NodeOutput:
        # The host checks widgets but not linked values, and a shared workflow must not name a path.
        models = _models()
        device = memory.device()
        check_choice("model", model, models)
        dtype = torch.float32 if precision == "auto" and memory.prefers_float32() else choose_dtype(precision, device)
        try:
            network = load_network(
                models[model], device, dtype, search_folders(model_files.model_folders()), _show_download
            )
        except BaseException as error:
            # The host's Cancel is no Exception.
            show_text(str(error) if isinstance(error, Exception) else "Cancelled. Run again to carry on downloading.")
            raise
        show_text(f"Licence: {network.spec.licence}")
        return io.NodeOutput(memory.HostedBackend.of(network))


class DepthBoostHostBackend(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        loaded = [io.Custom("DA3_MODEL"), io.Custom("MOGE_MODEL")]
        return io.Schema(
            "DepthBoostHostBackend",
            "Depth Backend From Model",
            CATEGORY,
            description="Lets Depth Boost use ComfyUI's own Depth Anything 3 or MoGe.",
            search_aliases=["depth boost", "depth anything 3", "moge", "host backend"],
            inputs=[io.MultiType.Input("model", loaded, tooltip="From Load Depth Anything 3 or Load MoGe Model.")],
            outputs=[BACKEND.Output("backend", tooltip="The network, for Depth Boost or its stages.")],
        )

    @classmethod
    def execute(cls, model: Any) -> io.NodeOutput:
        return io.NodeOutput(memory.HostedBackend(*core_network(model, memory.device())))
