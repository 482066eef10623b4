"""What can be checked of the GPU paths on any machine, and CUDA itself where there is one."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from second_device import DEVICE, second_device
from skimage.data import astronaut
from standins import SPEC, backend, correlation, look, scene
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from depth_boost import (
    Backend,
    DepthMap,
    Settings,
    boost,
    defocus,
    depth_of_field,
    edit_depth,
    load_backend,
    load_merger,
    plan,
)
from depth_boost.boost_core.estimating import estimate
from depth_boost.boost_core.merging import merge
from depth_boost.boost_core.ops import Pictures, Size, cell_means, resize, view, window_means
from depth_boost.boost_core.options import Hint, Lens
from depth_boost.boost_core.outputs import to_grey
from depth_boost.jobs.lens import blur_image
from depth_boost.models.catalogue import MODELS
from depth_boost.models.devices import crops_that_fit, working_bytes
from depth_boost.models.load import load_network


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


def remote(predict=look, batch=8):
    return Backend(predict, SPEC, DEVICE, lambda: batch)


def test_the_second_device_refuses_counts_and_runs_out():
    with second_device(limit=1000) as usage:
        values = torch.ones(100, device=DEVICE)
        assert (values + 1)[:5].sum().item() == 10 and (usage.launches, usage.waits) == (3, 1)
        with pytest.raises(RuntimeError, match="same device"):
            values + torch.ones(100)
        with pytest.raises(torch.OutOfMemoryError):
            values.repeat(2)


@pytest.mark.parametrize("merger", ["closed-form", "network"])
def test_estimating_and_merging_stay_on_the_device_and_wait_only_to_send_each_canvas(image, merger):
    picture, planned, merge_patches = Pictures(image)[0], plan(image, SPEC)[0], load_merger(merger)
    with second_device() as usage:
        merge(picture, estimate(picture, planned, remote()), merge_patches)  # Sends the merger's weights.
        usage.waits = 0
        values = merge(picture, estimate(picture, planned, remote()), merge_patches).values
    assert values.device == DEVICE and usage.waits < 2 * len(planned.levels)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"preset": Settings(high_view="one pass", selection="paper", budget=60)},
        {"merger": "network"},
        {"clip": True, "preset": "fast"},
        {"base": scene(0)[1], "mask": scene(1)[1] > 0.2, "strength": 0.5},
    ],
    ids=lambda options: "-".join(options),
)
def test_boosting_on_the_second_device_agrees_with_the_cpu(image, options):
    images = torch.from_numpy(np.stack([image] * (1 + ("clip" in options))))
    with second_device():
        found = boost(images.to(DEVICE), remote(), **options)
    assert found.is_cpu and (found - boost(images, backend(), **options)).abs().quantile(0.999) < 2e-3


def test_a_real_architecture_runs_on_the_second_device(image, tiny_model):
    network = load_network(tiny_model, DEVICE, torch.float32, [])
    with second_device():
        found = boost(image, network.to(DEVICE).backend(), "fast")
    assert correlation(found, boost(image, load_backend(tiny_model, precision="float32"), "fast")) > 0.9999


def test_batches_shrink_to_the_devices_memory(image):
    def hungry(crops):
        return look(crops) + crops.new_zeros(len(crops), 10_000_000)[:, :1, None, None]

    with second_device(limit=130e6) as usage:
        found = boost(image, remote(hungry))
    assert usage.refusals and np.quantile(np.abs(found - boost(image, backend())), 0.999) < 2e-3


@pytest.mark.parametrize("focus", [0.5, (0.3, 0.4), scene(0)[1] > 0.9], ids=["value", "point", "mask"])
def test_the_lens_runs_on_its_images_device_and_leaves_both_results_there(focus):
    image, depth = scene(0)
    with second_device():
        found = depth_of_field(torch.from_numpy(image).to(DEVICE), depth, focus, 6, highlight_gain=1)
        assert {each.device for each in found} == {DEVICE}
        blurred, in_focus = (each.cpu().numpy() for each in found)
    expected = depth_of_field(image, depth, focus, 6, highlight_gain=1)
    assert np.abs(blurred - expected.image.astype(int)).max() <= 1 and np.abs(in_focus - expected.in_focus).max() < 1e-3


def test_launches_waits_and_memory_at_4k_stay_within_their_budgets():
    image, depth = scene(0, 2160, 3840)
    floats, size = torch.from_numpy(image) / 255, Size(2160, 3840)
    free = Backend(lambda crops: crops[:, 0], MODELS["dpt-large"].spec, DEVICE, lambda: 8)
    # The second run counts for the rest, since the first also sends the outline network's weights.
    for _ in range(2):
        with second_device() as boosting:
            boost(floats, free)
        with second_device() as lens:
            blur_image(floats, depth, 0.9, Lens(1.3), device=DEVICE)
        assert boosting.waits <= 15 and lens.waits <= 15
    assert boosting.launches < 2100 and boosting.waits <= 10 and boosting.peak < working_bytes(size)
    assert lens.launches < 1800 and lens.peak < working_bytes(size, 240)


def test_the_widest_softening_at_4k_stays_within_what_cuda_can_shrink():
    depth = DepthMap.of(torch.from_numpy(scene(0, 2160, 3840)[1]))
    with second_device():
        found = to_grey(depth, Hint(soften=10), device=DEVICE)
        with pytest.raises(RuntimeError, match="shared memory"):
            F.interpolate(torch.ones(1, 1, 1, 200, device=DEVICE), (1, 2), mode="bilinear", antialias=True)
    assert torch.allclose(found, to_grey(depth, Hint(soften=10)), atol=1e-4)


@pytest.mark.parametrize("size", [Size(1, 1), Size(3, 40), Size(50, 2)])
def test_any_shrinking_is_alike_on_both_devices(size):
    picture = Pictures(scene(0, 900, 1200)[0])[0]
    with second_device():
        found = [resize(picture.to(DEVICE) / 255, size).cpu(), view(picture.to(DEVICE), size).cpu()]
    at_once = F.interpolate(picture / 255, size, mode="bilinear", antialias=True)
    assert torch.allclose(found[0], at_once, atol=0.005) and torch.allclose(
        found[1], view(picture, size), atol=2.5 / 255
    )


@given(st.integers(3, 30), st.integers(3, 30), st.integers(1, 9))
def test_means_over_cells_and_windows_are_the_cpus(height, width, side):
    values = torch.rand(2, 3, height, width, generator=torch.Generator().manual_seed(0))
    for pool in (lambda each: cell_means(each, side), lambda each: window_means(each, 2 + side % 2, min(1, side % 3))):
        with second_device():
            found = pool(values.to(DEVICE)).cpu()
        assert torch.allclose(found, pool(values), atol=1e-6)


def test_tf32_does_not_move_a_snapped_stroke():
    image = torch.from_numpy(astronaut())
    depth, stroke = torch.linspace(0, 1, 512).expand(512, -1), torch.zeros(512, 512)
    stroke[20:230, 150:300] = 1
    with second_device(tf32=True):
        found = edit_depth(depth, stroke, "offset", image=image.to(DEVICE), offset=1).cpu()
    assert (found - edit_depth(depth, stroke, "offset", image=image, offset=1)).abs().max() < 0.05


def test_an_integrated_intel_gpu_gets_a_batch_size(monkeypatch):
    def unsupported(device):
        raise RuntimeError("The device doesn't support querying the available free memory.")

    monkeypatch.setattr(torch.xpu, "mem_get_info", unsupported)
    monkeypatch.setattr(torch.xpu, "get_device_properties", lambda _: SimpleNamespace(total_memory=4 << 30))
    monkeypatch.setattr(torch.xpu, "memory_allocated", lambda _: 2 << 30)
    assert crops_that_fit(torch.device("xpu"), 1 << 28) == 4


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_cpu(tiny_model):
    image, truth = scene(0)
    for precision, least in (("float32", 0.999), ("auto", 0.99)):
        maps = [boost(image, load_backend(tiny_model, device=name, precision=precision)) for name in ("cpu", "cuda")]
        assert correlation(*maps) > least
    blurred = defocus(torch.from_numpy(image).cuda(), truth, 0.5, 60).cpu().numpy()
    assert np.abs(blurred - defocus(image, truth, 0.5, 60).astype(int)).max() <= 1
