import pytest
import torch
from standins import error, scene

from depth_boost import load_merger
from depth_boost.boost_core.merging import PatchBatch
from depth_boost.boost_core.merging.calming import calm
from depth_boost.boost_core.ops import Pictures, Size, blur, resize, view
from depth_boost.boost_core.outlines import harden


@pytest.fixture(params=["closed-form", "network"])
def merger(request):
    return load_merger(request.param)


def crops_of(seed):
    image, depth = scene(seed, 191, 230)
    truth = torch.from_numpy(depth)[None, None]
    return PatchBatch(blur(truth, 4), blur(truth, 1), view(Pictures(image)[0], Size(191, 230)), 0.2, 600), truth


@pytest.mark.parametrize("seed", range(3))
def test_merging_a_map_with_itself_changes_nothing(seed):
    crops = crops_of(seed)[0]
    merged = load_merger("closed-form")(crops._replace(detail=crops.base))
    assert torch.allclose(merged.values, crops.base, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_details_scale_and_shift_do_not_matter_and_the_bases_carry_through(merger, seed):
    crops = crops_of(seed)[0]
    moved = crops._replace(base=crops.base * 300 + 50, detail=crops.detail * 0.01 - 0.02)
    assert torch.allclose((merger(moved).values - 50) / 300, merger(crops).values, atol=2e-3)


def test_a_drifting_detail_adds_its_edges_but_not_its_drift(merger):
    crops, truth = crops_of(0)
    drifting = crops.detail + torch.linspace(0, 0.4, 230)
    assert error(merger(crops._replace(detail=drifting)).values, truth) < 0.8 * error(crops.base, truth)


@pytest.mark.parametrize("spoil", [torch.zeros_like, torch.neg, lambda detail: blur(detail, 20)])
def test_a_flat_inverted_or_melted_detail_erases_no_edge(merger, spoil):
    crops = crops_of(1)[0]
    base = blur(crops.detail, 1)
    merged = merger(crops._replace(base=base, detail=spoil(base))).values
    assert merged.diff().abs().max() > 0.9 * base.diff().abs().max()
    assert error(merged, base) < 0.3 * base.std()


def test_calming_removes_a_blotch_from_the_sky_and_keeps_a_new_object():
    origin = torch.zeros(1, 1, 300, 400)
    origin[..., 240:, :] = 1
    blotch, pole = torch.zeros_like(origin), torch.zeros_like(origin)
    blotch[..., 60:100, 60:100], pole[..., 50:240, 300:306] = 0.04, 0.3
    calmed = calm(
        origin + blur(blotch, 10) + pole, resize(origin, Size(150, 200)), torch.full((1, 3, 300, 400), 180).byte()
    )[0, 0]
    assert calmed[80, 80] - calmed[150, 180] < 0.012
    assert calmed[120, 303] - calmed[120, 320] > 0.28


def test_calming_keeps_a_faint_distant_step_that_the_photo_shows():
    origin, step = torch.zeros(1, 1, 300, 400), torch.zeros(1, 1, 300, 400)
    origin[..., 240:, :], step[..., 40:160, 200:300] = 1, 1
    calmed = calm(origin + blur(0.012 * step, 2), origin, (100 + 100 * step).byte().expand(1, 3, -1, -1))[0, 0]
    assert calmed[100, 204] - calmed[100, 195] > 0.007


def test_working_in_strips_changes_nothing(monkeypatch):
    soft = blur(torch.from_numpy(scene(0)[1])[None, None], 1)
    whole = harden(soft)
    monkeypatch.setattr("depth_boost.boost_core.ops.strips.STRIP_VALUES", 1000)
    assert torch.equal(harden(soft), whole) and not torch.equal(whole, soft)
