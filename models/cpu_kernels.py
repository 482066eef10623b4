"""Faster CPU kernels for any network. Every private torch call in the project is in this file."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

# Attention scores computed at a time: 4 MB of bfloat16, so that large inputs stay in the cache.
SCORES_PER_BLOCK = 1 << 21
# Heads multiplied in one call, if they fit in that: enough to share between threads.
MAX_HEADS = 4


def has_bfloat16() -> bool:
    """Whether this CPU multiplies bfloat16 in hardware, and oneDNN is allowed to use that."""
    return bool(
        torch.backends.mkldnn.is_available()
        and torch.cpu._is_avx512_bf16_supported()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )


def gains_from_packing(dtype: torch.dtype) -> bool:
    """Without AVX-512, torch's own float32 product is a fifth faster than oneDNN's."""
    if dtype == torch.bfloat16:
        return has_bfloat16()
    is_wide = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
    return bool(dtype == torch.float32 and is_wide)


class PackedLinear(nn.Module):
    """A linear layer whose weight is put in oneDNN's blocked layout once, instead of at every call."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), 1024)
        self.bias = layer.bias

    def forward(self, values: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(values, self.packed, self.bias, "none", [], "")


def pack_linear_layers(network: nn.Module) -> None:
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if type(child) is nn.Linear:
                setattr(parent, name, PackedLinear(child))


class PlainAttention(TorchFunctionMode):
    """Runs bfloat16 attention as plain products, which oneDNN does twice as fast as torch's fused CPU kernel."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        plain = len(args) == 3 and kwargs.get("attn_mask") is None and not kwargs.get("is_causal")
        if func is F.scaled_dot_product_attention and plain and args[0].dtype == torch.bfloat16:
            return _attend(args[0], args[1], args[2], kwargs.get("scale"))
        return func(*args, **kwargs)


def _attend(query: Tensor, key: Tensor, value: Tensor, scale: float | None) -> Tensor:
    """All are (batch, heads, tokens, channels)."""
    batch, heads, tokens, channels = query.shape
    query = query * (scale or channels**-0.5)
    result = query.new_empty(batch, tokens, heads, value.shape[3]).transpose(1, 2)
    rows = max(1, SCORES_PER_BLOCK // key.shape[2])
    together = min(MAX_HEADS, max(1, rows // tokens))
    for item, head, start in product(range(batch), range(0, heads, together), range(0, tokens, rows)):
        group, block = slice(head, head + together), slice(start, start + rows)
        scores = query[item, group, block] @ key[item, group].transpose(1, 2)
        result[item, group, block] = scores.softmax(-1) @ value[item, group]
    return result
