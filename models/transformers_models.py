"""Depth models that `transformers` implements, adapted to take any input shape."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from threading import Lock
from typing import Any

import transformers
from torch import Tensor, nn

from .checkpoint import check_keys
from .network import Body

# The coarsest fusion layer has no skip connection, so published files leave out the unit that would filter it.
NEVER_USED = "fusion_stage.layers.0.residual_layer1"
FUSION_LAYERS = ("DPTFeatureFusionLayer", "DepthAnythingFeatureFusionLayer", "ZoeDepthFeatureFusionLayer")
# The rows and columns of tokens in the pass that this thread is making. Threads may share a network.
_GRID: ContextVar[tuple[int, int]] = ContextVar("grid")
# The library's verbosity belongs to the whole process, so one thread loads at a time.
_LOADING = Lock()


class TransformersBody(Body):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        _project_before_enlarging(model)
        if hasattr(model, "dpt"):
            # DPT with its own ViT assumes a square unless it is told otherwise.
            model.neck.register_forward_pre_hook(lambda _, args: (args[0], *_GRID.get()))
            if model.config.is_hybrid:
                model.dpt.embeddings.register_forward_pre_hook(_interpolate_positions, with_kwargs=True)

    def forward(self, inputs: Tensor) -> Tensor:
        if hasattr(self.model, "dpt"):
            patch = self.model.config.patch_size
            _GRID.set((inputs.shape[2] // patch, inputs.shape[3] // patch))
        depth: Tensor = self.model(pixel_values=inputs).predicted_depth
        return depth

    @property
    def last(self) -> nn.Module:
        return getattr(self.model, "metric_head", None) or super().last


def _project_before_enlarging(model: nn.Module) -> None:
    """A fusion layer enlarges and then mixes channels. The other order gives the same, on a quarter of the pixels."""
    for layer in list(model.modules()):
        if type(layer).__name__ in FUSION_LAYERS:
            layer.residual_layer2 = nn.Sequential(*map(layer.get_submodule, ("residual_layer2", "projection")))
            layer.projection = nn.Identity()


def _interpolate_positions(_: nn.Module, args: tuple, kwargs: dict) -> tuple[tuple, dict]:
    return args, {**kwargs, "interpolate_pos_encoding": True}


@contextmanager
def _quiet() -> Iterator[None]:
    """We report what is missing ourselves; the library would tell users to retrain a model that is whole."""
    with _LOADING:
        verbosity, bars = transformers.logging.get_verbosity(), transformers.logging.is_progress_bar_enabled()
        transformers.logging.set_verbosity(logging.ERROR)
        transformers.logging.disable_progress_bar()
        try:
            yield
        finally:
            transformers.logging.set_verbosity(verbosity)
            if bars:
                transformers.logging.enable_progress_bar()


def load_folder(folder: Path) -> TransformersBody:
    with _quiet():
        model, report = transformers.AutoModelForDepthEstimation.from_pretrained(
            folder, local_files_only=True, trust_remote_code=False, output_loading_info=True
        )
    check_keys([key for key in report["missing_keys"] if NEVER_USED not in key], [])
    return TransformersBody(model)


def load_tensors(architecture: Any, config: Any, tensors: dict[str, Tensor]) -> TransformersBody:
    """Goes through from_pretrained, which translates the hub's tensor names into those of the installed version."""
    with _quiet():
        model, report = architecture.from_pretrained(None, config=config, state_dict=tensors, output_loading_info=True)
    check_keys(report["missing_keys"], report["unexpected_keys"])
    return TransformersBody(model)
