"""The depth networks that ComfyUI itself loads, Depth Anything 3 and MoGe, behind the core's Backend."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from ..boost_core.errors import DepthBoostError
from ..boost_core.estimating import Backend
from ..boost_core.ops import constant
from ..boost_core.spec import BackendSpec
from .catalogue import IMAGENET_DEVIATION, IMAGENET_MEAN
from .describe import TYPICAL_ATTENTION_SHARE
from .devices import crops_that_fit
from .network import BYTES_PER_PIXEL

# Both look at a picture in squares of this side.
PATCH = 14
# Each size is what the network was trained at.
DEPTH_ANYTHING_3, MOGE = (BackendSpec(size, PATCH, attention_share=TYPICAL_ATTENTION_SHARE) for size in (504, 518))
# Depth Anything 3 was never taught the sky's depth. Its publisher takes a pixel for sky from this score.
SKY_SCORE = 0.3


@dataclass(frozen=True)
class CoreNetwork:
    """distances: RGB crops in 0..1 to (N, h, w) distances, which are infinite in the sky."""

    distances: Callable[[Tensor], Tensor]
    spec: BackendSpec
    home: torch.device

    @property
    def bytes_per_crop(self) -> int:
        return self.spec.native_size**2 * BYTES_PER_PIXEL * 4

    def backend(self) -> Backend:
        return Backend(self._predict, self.spec, self.home, lambda: crops_that_fit(self.home, self.bytes_per_crop))

    def _predict(self, crops: Tensor) -> Tensor:
        distances = self.distances(crops).float()
        return torch.where(distances <= 0, 0, distances.reciprocal())


def core_network(model: Any, device: torch.device) -> tuple[CoreNetwork, Any]:
    """What either of ComfyUI's loaders gave; and the patcher by which its memory manager knows it."""
    if hasattr(model, "infer") and hasattr(model, "patcher"):
        return CoreNetwork(lambda crops: _moge(model, crops), MOGE, device), model.patcher
    network = getattr(getattr(model, "model", None), "diffusion_model", None)
    if not hasattr(network, "has_sky"):
        raise DepthBoostError("This is not a depth model. Connect Load Depth Anything 3 or Load MoGe Model.")
    return CoreNetwork(lambda crops: _depth_anything_3(network, crops), DEPTH_ANYTHING_3, device), model


def _depth_anything_3(network: Any, crops: Tensor) -> Tensor:
    mean, deviation = (constant(each, crops.device).view(3, 1, 1) for each in (IMAGENET_MEAN, IMAGENET_DEVIATION))
    outputs = network(((crops - mean) / deviation).to(network.dtype or torch.float32))
    depth: Tensor = outputs["depth"]
    return depth.masked_fill(outputs["sky"] >= SKY_SCORE, torch.inf) if "sky" in outputs else depth


def _moge(model: Any, crops: Tensor) -> Tensor:
    # Left to itself, it enlarges every crop to its greatest size, at three times the cost.
    tokens = max(model.num_tokens_range[0], crops[0, 0].numel() // PATCH**2)
    try:
        depth: Tensor = model.infer(crops, num_tokens=tokens, force_projection=False)["depth"]
    except RuntimeError as error:
        if "not implemented for 'Half'" not in str(error):
            raise
        raise DepthBoostError(
            "Start ComfyUI with --fp32-text-enc. Without it, MoGe runs in float16 on the CPU, which cannot do that."
        ) from error
    return depth
