"""The host's device, and its memory manager."""

from dataclasses import dataclass
from typing import Any

import comfy.model_management as manager
import psutil
import torch
from comfy.cli_args import args
from comfy.model_patcher import ModelPatcher

from ...boost_core.errors import DepthBoostError
from ...boost_core.estimating import Backend
from ...boost_core.ops import Size
from ...models.core_networks import CoreNetwork
from ...models.devices import WORKING_BYTES_PER_PIXEL, working_bytes
from ...models.network import Network

# The host frees room for this many crops; more are sent if more is free.
RESERVED_CROPS = 4


def device() -> torch.device:
    return torch.device(manager.get_torch_device())


def prefers_float32() -> bool:
    """The host knows which cards misbehave in half precision, and whether the user has forbidden it."""
    return bool(args.force_fp32 or (device().type != "cpu" and not manager.should_use_fp16(device())))


@dataclass(frozen=True)
class HostedBackend:
    """A network that the host's memory manager moves to the device when it is needed, and off it when it is not."""

    network: Network | CoreNetwork
    patcher: Any

    @classmethod
    def of(cls, network: Network) -> HostedBackend:
        return cls(network, ModelPatcher(network, device(), manager.unet_offload_device()))

    def ready(self, image: Size) -> Backend:
        needed = RESERVED_CROPS * self.network.bytes_per_crop + working_bytes(image)
        # The host can stream its own kind of layer to the device, but not ours, even with --novram.
        is_ours = isinstance(self.network, Network)
        manager.load_models_gpu([self.patcher], memory_required=needed, force_full_load=is_ours)
        if isinstance(self.network, Network):
            self.network.to(self.network.home)
        return self.network.backend()


def make_room(image: Size, bytes_per_pixel: int = WORKING_BYTES_PER_PIXEL) -> None:
    """Lets the host unload models before work on the device that needs no network."""
    if device().type != "cpu":
        manager.free_memory(working_bytes(image, bytes_per_pixel) + manager.extra_reserved_memory(), device())


def check_fits(needed: int, remedy: str) -> None:
    """For a result whose size a widget sets, and which the system would otherwise end ComfyUI for."""
    free = psutil.virtual_memory().available
    if needed > free:
        raise DepthBoostError(
            f"{remedy} The result needs {needed / 1e9:.0f} GB of memory, and {free / 1e9:.0f} GB is free."
        )
