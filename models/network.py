"""A loaded depth model on a device, at a precision, behind the core's Backend."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn

from ..boost_core.backend import Backend
from ..boost_core.errors import DepthBoostError, check_choice
from ..boost_core.spec import BackendSpec
from . import cpu_kernels
from .catalogue import PRECISIONS, Model

# A GPU is busy well before this many crops, and a larger batch only delays progress and cancelling.
MAX_BATCH = 16
# Activations that one batch may hold, so that a diffusion model can stay loaded beside us.
MAX_BATCH_BYTES = 2 << 30
# Peak activations for each input pixel and each byte of precision, with room to spare.
BYTES_PER_PIXEL = 500
# The modules that turn an encoder's features into depth, by their names in every family.
DECODERS = ("fusion_stage", "head", "relative_head", "decoder")


def choose_device(name: str | torch.device = "auto") -> torch.device:
    usable = [kind for kind in ("cuda", "xpu", "mps") if getattr(torch, kind).is_available()] + ["cpu"]
    if name == "auto":
        return torch.device(usable[0])
    kind, _, index = str(name).partition(":")
    if kind not in usable or (index and not (index.isdigit() and int(index) < getattr(torch, kind).device_count())):
        raise DepthBoostError(f"There is no device {str(name)!r} here. Choose one of: auto, {', '.join(usable)}.")
    return torch.device(name)


def choose_dtype(precision: str, device: torch.device) -> torch.dtype:
    """`auto` is half precision where the device is fast at it."""
    check_choice("precision", precision, PRECISIONS)
    if precision != "auto":
        dtype: torch.dtype = getattr(torch, precision)
        return dtype
    if device.type == "cpu":
        return torch.bfloat16 if cpu_kernels.has_bfloat16() else torch.float32
    if device.type == "cuda":
        # Cards without tensor cores are slow in float16, and the GTX 16 series can return NaN in it.
        fast = torch.cuda.get_device_capability(device) >= (7, 0) and "GTX 16" not in torch.cuda.get_device_name(device)
        return torch.float16 if fast else torch.float32
    return torch.float16


class Body(nn.Module):
    """Normalised crops (N, 3, h, w) to maps (N, h, w)."""

    @property
    def last(self) -> nn.Module:
        """The part that produces depth values."""
        return [layer for layer in self.modules() if isinstance(layer, nn.Conv2d) and layer.out_channels == 1][-1]

    def float32_parts(self, dtype: torch.dtype) -> list[nn.Module]:
        """What would terrace slopes in `dtype`: the last part, and the decoder too in bfloat16, which has 8 bits."""
        decoder = [module for name, module in self.named_modules() if name.rpartition(".")[2] in DECODERS]
        return [self.last, *decoder] if dtype == torch.bfloat16 else [self.last]


class Network(nn.Module):
    """RGB crops (N, 3, h, w) in 0..1 to raw float32 maps. A plain module, which ComfyUI can move and unload."""

    def __init__(self, body: Body, model: Model, device: torch.device, dtype: torch.dtype) -> None:
        super().__init__()
        self.spec: BackendSpec = model.spec
        self.batches, self.home, self.compute_dtype = model.batches, device, dtype
        self.body = body.eval().requires_grad_(False)
        self.mean: Tensor
        self.deviation: Tensor
        self.register_buffer("mean", torch.tensor(model.mean).view(1, 3, 1, 1))
        self.register_buffer("deviation", torch.tensor(model.deviation).view(1, 3, 1, 1))
        parts = body.float32_parts(dtype)
        exact = {module for part in parts for module in part.modules()}
        for module in body.modules():
            for tensor in (*module.parameters(recurse=False), *module.buffers(recurse=False)):
                if tensor.is_floating_point():
                    layout = torch.channels_last if tensor.ndim == 4 else torch.preserve_format
                    tensor.data = tensor.to(torch.float32 if module in exact else dtype, memory_format=layout)
        for part in parts:
            part.register_forward_pre_hook(_arguments_to_float32, with_kwargs=True)
        if device.type == "cpu" and (
            dtype == torch.float32 or (dtype == torch.bfloat16 and cpu_kernels.has_bfloat16())
        ):
            cpu_kernels.pack_linear_layers(body)

    def forward(self, crops: Tensor) -> Tensor:
        inputs = ((crops - self.mean) / self.deviation).to(self.compute_dtype, memory_format=torch.channels_last)
        with torch.inference_mode(), cpu_kernels.PlainAttention() if crops.is_cpu else nullcontext():
            maps: Tensor = self.body(inputs)
        return maps

    @property
    def bytes_per_crop(self) -> int:
        decoder_bytes = 2 if self.compute_dtype == torch.float16 else 4
        return self.spec.native_size**2 * BYTES_PER_PIXEL * decoder_bytes

    def batch_size(self) -> int:
        """A CPU gains nothing from batches; a GPU takes what fits in half of its free memory."""
        if self.home.type == "cpu" or not self.batches:
            return 1
        if self.home.type in ("cuda", "xpu"):
            card = getattr(torch, self.home.type)
            free = card.mem_get_info(self.home)[0] + card.memory_reserved(self.home) - card.memory_allocated(self.home)
        elif self.home.type == "mps":
            free = torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
        else:
            free = MAX_BATCH_BYTES
        return max(1, min(MAX_BATCH, min(free // 2, MAX_BATCH_BYTES) // self.bytes_per_crop))

    def backend(self) -> Backend:
        return Backend(self, self.spec, self.home, self.batch_size)


def _to_float32(value: object) -> object:
    if isinstance(value, list | tuple):
        return type(value)(map(_to_float32, value))
    return value.float() if isinstance(value, Tensor) else value


def _arguments_to_float32(_: nn.Module, args: tuple, kwargs: dict) -> tuple[tuple, dict]:
    return tuple(map(_to_float32, args)), {name: _to_float32(value) for name, value in kwargs.items()}
