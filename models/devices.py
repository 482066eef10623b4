"""Choosing a device, a precision and a batch size."""

import torch

from ..boost_core.errors import DepthBoostError
from ..boost_core.ops import Size
from ..boost_core.options import Boosting
from . import cpu_kernels

# A GPU is busy well before this many crops, and a larger batch only delays progress and cancelling.
MAX_BATCH = 16
# Activations that one batch may hold, so that a diffusion model can stay loaded beside us.
MAX_BATCH_BYTES = 2 << 30
# Besides the depth network's: bytes for each pixel of the picture and its maps, and for batches of patches and tiles.
WORKING_BYTES_PER_PIXEL, WORKING_BYTES = 48, 900_000_000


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
    Boosting.check(precision=precision)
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


def crops_that_fit(device: torch.device, bytes_per_crop: int) -> int:
    """A CPU gains nothing from batches; a GPU takes what fits in half of its free memory."""
    if device.type == "cpu":
        return 1
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        free = torch.cuda.mem_get_info(device)[0] + cached
    elif device.type == "xpu":
        # An integrated one cannot say what is free.
        free = torch.xpu.get_device_properties(device).total_memory - torch.xpu.memory_allocated(device)
    elif device.type == "mps":
        free = torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory()
    else:
        free = MAX_BATCH_BYTES
    return max(1, min(MAX_BATCH, min(free // 2, MAX_BATCH_BYTES) // bytes_per_crop))


def working_bytes(image: Size, bytes_per_pixel: int = WORKING_BYTES_PER_PIXEL) -> int:
    """What merging or the lens needs on the device, so that a host can make room for it."""
    return bytes_per_pixel * image.area + WORKING_BYTES
