"""Choosing the depth network."""

from pathlib import Path

import torch

from ..boost_core.errors import check_choice
from ..models.catalogue import DEFAULT_MODEL, MODELS, PRECISIONS
from ..models.load import load_network
from ..models.locate import search_folders
from ..models.network import choose_dtype
from .host import display, io, memory, model_files
from .sockets import BACKEND, CATEGORY, choice


def _models() -> dict[str, str | Path]:
    """The fixed names, then the user's own `transformers` folders by their bare names."""
    local = {
        path.parent.name: path.parent
        for folder in model_files.own_folders()
        for path in sorted(folder.glob("*/config.json"))
    }
    return {**{name: name for name in MODELS}, **{name: path for name, path in local.items() if name not in MODELS}}


class LoadDepthBackend(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        terms = "\n".join(f"{model.name}: {model.spec.licence}, {model.megabytes} MB" for model in MODELS.values())
        return io.Schema(
            "LoadDepthBackend",
            "Depth Backend",
            CATEGORY,
            description="Loads a depth network from disk, or downloads it once.",
            search_aliases=["depth boost", "load depth backend", "depth model"],
            inputs=[
                choice("model", _models(), f"Larger models are slower and see more.\n{terms}", DEFAULT_MODEL),
                choice(
                    "precision",
                    PRECISIONS,
                    "auto is half precision where the device is fast at it. Choose float32 if depth comes out as NaN.",
                    advanced=True,
                ),
            ],
            outputs=[BACKEND.Output("backend", tooltip="The network, for Depth Boost or its stages.")],
            hidden=[io.Hidden.unique_id],
        )

    @classmethod
    def execute(cls, model: str, precision: str) -> io.NodeOutput:
        # The host checks widgets but not linked values, and a shared workflow must not name a path.
        models, device = _models(), memory.device()
        check_choice("model", model, models)
        dtype = torch.float32 if precision == "auto" and memory.prefers_float32() else choose_dtype(precision, device)
        network = load_network(models[model], device, dtype, search_folders(model_files.model_folders()))
        display.show_text(cls, f"Licence: {network.spec.licence}")
        return io.NodeOutput(memory.HostedBackend.of(network))
