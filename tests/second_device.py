"""A simulated accelerator, `sim`. Its tensors keep their values on the CPU, but behave as a GPU's do.

It refuses to mix devices, counts launches and waits, and can run out of memory. It has the limits that are known of
CUDA and MPS, but runs the CPU's kernels, so it says nothing about any others.
"""

import weakref
from contextlib import contextmanager
from dataclasses import dataclass, field

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("sim")
DEVICE = torch.device("sim", 0)

COPIES = {"copy_", "_to_copy"}
# These take their indices from the CPU too.
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
# The host needs their values, or the size of their result.
READS = {"_local_scalar_dense", "nonzero", "equal", "masked_select"}
NO_KERNEL = {"empty", "empty_like", "empty_strided", "new_empty", "_unsafe_view", "_local_scalar_dense", "detach_"}
# A GPU has kernels of its own for these, so their decompositions would be counted wrongly.
FUSED = {"scaled_dot_product_attention", "linear"}
# How many times CUDA's antialiased resizing can shrink a side.
MAX_SHRINKING = {"_upsample_bilinear2d_aa": 94, "_upsample_bicubic2d_aa": 47}


@dataclass
class Usage:
    """waits: reads and copies between devices, each of which stalls the host. limit and peak are in bytes."""

    limit: float = float("inf")
    tf32: bool = False
    launches: int = 0
    waits: int = 0
    peak: int = 0
    refusals: int = 0
    storages: dict = field(default_factory=dict)

    def hold(self, storage):
        if storage._cdata in self.storages:
            return
        needed = sum(self.storages.values()) + storage.nbytes()
        if needed > self.limit:
            self.refusals += 1
            raise torch.OutOfMemoryError("The simulated device is out of memory.")
        self.storages[storage._cdata], self.peak = storage.nbytes(), max(self.peak, needed)
        weakref.finalize(storage, self.storages.pop, storage._cdata)


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        layout = {"strides": held.stride(), "storage_offset": held.storage_offset()}
        tensor = torch.Tensor._make_wrapper_subclass(cls, held.shape, **layout, dtype=held.dtype, device=DEVICE)
        tensor.held = held
        return tensor

    def __repr__(self):
        return f"OnDevice({self.held})"

    @classmethod
    def __torch_dispatch__(cls, operator, types, args=(), kwargs=None):
        return _Kernels(Usage()).__torch_dispatch__(operator, types, args, kwargs)


class _Kernels(TorchDispatchMode):
    def __init__(self, usage):
        super().__init__()
        self.usage = usage

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        kwargs, name = kwargs or {}, operator.overloadpacket.__name__
        leaves = tree_leaves((args, kwargs))
        if not any(isinstance(leaf, OnDevice) or _names_device(leaf) for leaf in leaves):
            return operator(*args, **kwargs)
        if name not in FUSED and torch._C._dispatch_has_kernel_for_dispatch_key(
            operator.name(), "CompositeImplicitAutograd"
        ):
            with self:
                return operator._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
        stays = kwargs.get("device") is None or _names_device(kwargs["device"])
        self._count(operator, name, args, leaves, stays)

        plain_args, plain_kwargs = tree_map_only(OnDevice, lambda tensor: tensor.held, (args, kwargs))
        plain_args = _as_on_a_gpu(name, plain_args, self.usage.tf32)
        result = operator(*plain_args, **(plain_kwargs | ({"device": "cpu"} if "device" in kwargs else {})))
        if operator._schema.is_mutable:
            return kwargs.get("out", args[0])
        if not stays:
            return result
        with torch.inference_mode(args[0].is_inference() if operator.is_view else torch.is_inference_mode_enabled()):
            return tree_map_only(torch.Tensor, self._place, result)

    def _place(self, tensor):
        self.usage.hold(tensor.untyped_storage())
        return OnDevice(tensor)

    def _count(self, operator, name, args, leaves, stays):
        on_cpu = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor) and not isinstance(leaf, OnDevice)]
        indices = tree_leaves(args[1]) if name in INDEXING and isinstance(args[0], OnDevice) else []
        if name in COPIES:
            self.usage.waits += bool(on_cpu) or not stays
        else:
            # A GPU takes a CPU scalar as an argument, but cannot write to one.
            written = args[0] if operator._schema.is_mutable else None
            if any((leaf.ndim or leaf is written) and not any(leaf is each for each in indices) for leaf in on_cpu):
                raise RuntimeError(f"Expected all tensors to be on the same device, in {operator}.")
            self.usage.waits += name in READS or any(each is not None and each.dtype == torch.bool for each in indices)
        self.usage.launches += not operator.is_view and name not in NO_KERNEL


class _Shortcuts(TorchFunctionMode):
    """The few functions that go round the dispatcher when they make or read a tensor."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, first = kwargs or {}, args[0] if args else None
        if function in (torch.tensor, torch.as_tensor) and _names_device(kwargs.get("device")):
            return function(*args, **kwargs | {"device": None}).to(DEVICE)
        if isinstance(first, OnDevice):
            if function is torch.Tensor.new_tensor:
                return torch.tensor(args[1], **{"dtype": first.dtype} | kwargs).to(DEVICE)
            if function is torch.Tensor.tolist:
                return first.cpu().tolist()
            if function is torch.Tensor.__setitem__ and isinstance(args[2], int | float):
                args = (*args[:2], torch.full((), args[2], dtype=first.dtype, device=DEVICE))
        return function(*args, **kwargs)


def _as_on_a_gpu(name, args, tf32):
    if name == "avg_pool2d":
        raise RuntimeError("MPS pools wrongly. Use ops.cell_means or ops.window_means.")
    if name in MAX_SHRINKING and any(
        before > MAX_SHRINKING[name] * after for before, after in zip(args[0].shape[2:], args[1], strict=True)
    ):
        raise RuntimeError("Too much shared memory required")
    if tf32 and name == "convolution":
        return (_in_tf32(args[0]), _in_tf32(args[1]), *args[2:])
    return args


def _in_tf32(values):
    """With ten bits of mantissa, as cuDNN convolves by default."""
    return ((values.view(torch.int32) + 0x1000) & ~0x1FFF).view(torch.float32)


def _names_device(value):
    return isinstance(value, torch.device) and value.type == DEVICE.type


@contextmanager
def second_device(limit=float("inf"), tf32=False):
    """Makes DEVICE usable in this thread, and gives what is done on it. tf32: it convolves as CUDA does."""
    usage, overwrites = Usage(limit, tf32), torch.__future__.get_overwrite_module_params_on_conversion()
    torch.__future__.set_overwrite_module_params_on_conversion(True)
    try:
        with _Shortcuts(), _Kernels(usage):
            yield usage
    finally:
        torch.__future__.set_overwrite_module_params_on_conversion(overwrites)
