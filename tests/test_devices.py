"""What can be checked of the GPU paths on any machine, and CUDA itself where there is one."""

import numpy as np
import pytest
import torch
from standins import SPEC, backend, correlation, look, scene
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from depth_boost import Backend, boost, defocus, load_backend, load_merger, plan
from depth_boost.boost_core.estimate import estimate
from depth_boost.boost_core.merging import merge
from depth_boost.boost_core.ops import Pictures


class Dtypes(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        result = operator(*args, **(kwargs or {}))
        self.seen |= {leaf.dtype for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor)}
        return result


def test_nothing_uses_float64_which_a_mac_lacks():
    image, depth = scene(0)
    with Dtypes() as dtypes:
        boost(image, backend(), merger="network")
        defocus(image, depth, 0.5, 60)
    assert torch.float32 in dtypes.seen and torch.float64 not in dtypes.seen


@pytest.mark.parametrize("merger", ["closed-form", "network"])
def test_estimating_and_merging_stay_on_the_device_and_never_wait_for_it(image, merger):
    """A meta tensor has no values, so reading one back, or mixing it with a CPU tensor, raises."""
    remote = Backend(look, SPEC, torch.device("meta"), lambda: 8)
    picture, planned = Pictures(image)[0], plan(image, SPEC)[0]
    values = merge(picture, estimate(picture, planned, remote), load_merger(merger)).values
    assert values.is_meta and values.shape[2:] == planned.levels[-1].canvas


def test_merging_in_batches_as_a_gpu_does_gives_the_same_result(image, monkeypatch):
    expected = boost(image, backend())
    monkeypatch.setattr("depth_boost.boost_core.merging.levels.CPU_BATCH", 8)
    assert np.allclose(boost(image, backend()), expected, atol=1e-3)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu(tiny_model):
    image, truth = scene(0)
    for precision, least in (("float32", 0.999), ("auto", 0.99)):
        maps = [boost(image, load_backend(tiny_model, device=name, precision=precision)) for name in ("cpu", "cuda")]
        assert correlation(*maps) > least
    blurred = defocus(torch.from_numpy(image).cuda(), truth, 0.5, 60).cpu().numpy()
    assert np.abs(blurred - defocus(image, truth, 0.5, 60).astype(int)).max() <= 1
