"""A loaded depth model on a device, at a precision, behind the core's Backend."""

from contextlib import nullcontext

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..boost_core.estimating import Backend
from ..boost_core.notices import notify
from ..boost_core.spec import BackendSpec
from . import cpu_kernels
from .catalogue import Model
from .devices import crops_that_fit

# Peak activations for each input pixel and each byte of precision, with room to spare.
BYTES_PER_PIXEL = 500
# The modules that turn an encoder's features into depth, by their names in every family.
DECODERS = ("fusion_stage", "head", "relative_head", "decoder")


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
        self.padding = model.padding
        self.body = body.eval().requires_grad_(False)
        self.mean: Tensor
        self.deviation: Tensor
        self.register_buffer("mean", torch.tensor(model.mean).view(1, 3, 1, 1))
        self.register_buffer("deviation", torch.tensor(model.deviation).view(1, 3, 1, 1))
        parts = body.float32_parts(dtype)
        self._cast(dtype, parts)
        for part in parts:
            part.register_forward_pre_hook(_arguments_to_float32, with_kwargs=True)
        if device.type == "cpu" and cpu_kernels.gains_from_packing(dtype):
            cpu_kernels.pack_linear_layers(body)

    def forward(self, crops: Tensor) -> Tensor:
        inputs, margin = (crops - self.mean) / self.deviation, self.padding
        if margin:
            inputs = F.pad(inputs, [margin] * 4, "reflect" if min(crops.shape[2:]) > margin else "replicate")
        inputs = inputs.to(self.compute_dtype, memory_format=torch.channels_last)
        with torch.inference_mode(), cpu_kernels.PlainAttention() if crops.is_cpu else nullcontext():
            maps: Tensor = self.body(inputs)
        # float16 ends at 65,504, which some networks pass on some pictures.
        if inputs.dtype == torch.float16 and not maps.isfinite().all():
            notify("The depth network overflowed in float16, so it now runs in float32.")
            self._cast(torch.float32, [])
            return self.forward(crops)
        return maps[..., margin:-margin, margin:-margin] if margin else maps

    def _cast(self, dtype: torch.dtype, float32_parts: list[nn.Module]) -> None:
        exact = {module for part in float32_parts for module in part.modules()}
        for module in self.body.modules():
            for tensor in (*module.parameters(recurse=False), *module.buffers(recurse=False)):
                if tensor.is_floating_point():
                    layout = torch.channels_last if tensor.ndim == 4 else torch.preserve_format
                    with torch.inference_mode(tensor.is_inference()):
                        tensor.data = tensor.to(torch.float32 if module in exact else dtype, memory_format=layout)
        self.compute_dtype = dtype

    @property
    def bytes_per_crop(self) -> int:
        decoder_bytes = 2 if self.compute_dtype == torch.float16 else 4
        return self.spec.native_size**2 * BYTES_PER_PIXEL * decoder_bytes

    def batch_size(self) -> int:
        return crops_that_fit(self.home, self.bytes_per_crop) if self.batches else 1

    def backend(self) -> Backend:
        return Backend(self, self.spec, self.home, self.batch_size)


def _to_float32(value: object) -> object:
    if isinstance(value, list | tuple):
        return type(value)(map(_to_float32, value))
    return value.float() if isinstance(value, Tensor) else value


def _arguments_to_float32(_: nn.Module, args: tuple, kwargs: dict) -> tuple[tuple, dict]:
    return tuple(map(_to_float32, args)), {name: _to_float32(value) for name, value in kwargs.items()}
