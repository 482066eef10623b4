from itertools import count

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from standins import backend, error, scene

from depth_boost import BackendSpec, Settings, boost, load_merger, plan
from depth_boost.boost_core.merging import PatchBatch
from depth_boost.boost_core.merging.levels import merge_level
from depth_boost.boost_core.ops import Pictures, Size, blur, integrate, rise, view
from depth_boost.boost_core.outlines import harden
from depth_boost.boost_core.planning import Level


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
    assert torch.allclose(merged, crops.base, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_details_scale_and_shift_do_not_matter_and_the_bases_carry_through(merger, seed):
    crops = crops_of(seed)[0]
    moved = crops._replace(base=crops.base * 300 + 50, detail=crops.detail * 0.01 - 0.02)
    assert torch.allclose((merger(moved) - 50) / 300, merger(crops), atol=2e-3)


def test_a_drifting_detail_adds_its_edges_but_not_its_drift(merger):
    crops, truth = crops_of(0)
    drifting = crops.detail + torch.linspace(0, 0.4, 230)
    assert error(merger(crops._replace(detail=drifting)), truth) < 0.8 * error(crops.base, truth)


@pytest.mark.parametrize("spoil", [torch.zeros_like, torch.neg, lambda detail: blur(detail, 20)])
def test_a_flat_inverted_or_melted_detail_erases_no_edge(merger, spoil):
    crops = crops_of(1)[0]
    base = blur(crops.detail, 1)
    merged = merger(crops._replace(base=base, detail=spoil(base)))
    assert merged.diff().abs().max() > 0.9 * base.diff().abs().max()
    assert error(merged, base) < 0.3 * base.std()


def merged_dome(flaw):
    """What patches add to a dome that the whole view has right. `flaw` gets the rows and columns of a crop, in 0..1."""
    rows, columns = np.indices((800, 1120))
    dome = 0.9 - ((rows - 400) ** 2 + (columns - 560) ** 2) / 640_000
    # Freckles draw patches, and have no depth.
    freckles = 0.3 * (np.hypot(rows % 90 - 45, (columns + rows // 90 * 37) % 90 - 45) < 4)
    image, calls, spec = np.float32(np.dstack([dome, freckles, freckles])), count(), BackendSpec(384, 32)

    def predict(crops):
        places = torch.meshgrid(*(torch.linspace(0, 1, side) for side in crops.shape[2:]), indexing="ij")
        number = next(calls)
        return blur(crops[:, :1] + (flaw(*places, np.random.default_rng(number)) if number else 0), 1.5)

    single = boost(image, backend(lambda crops: blur(crops[:, :1], 1.5), spec), "single")
    assert plan(image, spec)[0].passes > 10
    return (boost(image, backend(predict, spec), Settings(snap_edges=False)) - single) / np.ptp(single)


def drift(rows, columns, random):
    level, down, across, bend = random.normal(0, 0.05, 4)
    return level + down * rows + across * columns + bend * (rows - 0.5) * (columns - 0.5)


def steps_at_the_rim(rows, columns, random):
    return drift(rows, columns, random) - 0.05 * ((columns - 0.5).abs() > 0.37) - 0.05 * (rows > 0.85)


@pytest.mark.parametrize("flaw", [drift, steps_at_the_rim])
def test_crops_that_drift_or_invent_steps_leave_no_crease_on_a_dome(flaw):
    change = merged_dome(flaw)
    # A crease is a line, so it is the median along each row and column that counts.
    assert max(np.abs(np.median(np.diff(change, axis=axis), 1 - axis)).max() for axis in (0, 1)) < 0.0003


@given(st.integers(1, 40), st.integers(1, 40))
def test_integrating_a_maps_rises_gives_it_back(height, width):
    values = torch.rand(height, width, generator=torch.Generator().manual_seed(0))
    assert torch.allclose(integrate(rise(values, 0), rise(values, 1)), values - values.mean(), atol=1e-4)


def test_a_patch_adds_a_faint_distant_step_that_the_photo_shows():
    image, calls = np.full((400, 560, 3), 0.7, np.float32), count()
    image[330:], image[150:260, 230:330, 1] = 0.2, 0.66

    def predict(crops):
        ground, tower = ((crops[:, [index]] < 0.68).float() for index in range(2))
        return blur(ground + bool(next(calls)) * (1 - ground) * 0.05 * tower, 0.7)

    depth = boost(image, backend(predict), Settings(snap_edges=False), flatten_blanks=False)
    assert depth[250, 280] - depth[270, 280] > 0.01


def test_a_dark_sky_does_not_come_forward():
    """Seen whole, the sky lies behind the beams. Close up, the network bends it towards the viewer."""
    image = np.random.default_rng(0).normal(12, 1.5, (600, 840, 1)).repeat(3, 2)
    image[:, 100::210] = image[150::300] = 200
    image, calls = cv2.dilate(image.astype(np.uint8), np.ones((30, 30))), count()

    def bending(crops):
        darkness = blur((crops[:, :1] < 0.2).float(), 32) ** 4
        return 3 * blur(crops[:, :1], 1) + bool(next(calls)) * darkness * crops[:, :1].lt(0.2)

    depth = boost(image, backend(bending, BackendSpec(384, 32)), flatten_blanks=False)
    sky = cv2.erode(np.uint8(image[..., 0] < 100), np.ones((9, 9))) > 0
    assert np.percentile(depth[sky] - 3 * image[sky].mean() / 255, 99) / np.ptp(depth) < 0.03


def test_working_in_strips_changes_nothing(monkeypatch):
    soft = blur(torch.from_numpy(scene(0)[1])[None, None], 1)
    whole = harden(soft)
    monkeypatch.setattr("depth_boost.boost_core.ops.strips.STRIP_VALUES", 1000)
    assert torch.equal(harden(soft), whole) and not torch.equal(whole, soft)


def test_ordered_patches_cover_earlier_ones_and_others_are_averaged():
    picture, canvas = Pictures(scene(0, 96, 96)[0])[0], Size(96, 96)
    base, step = torch.zeros(1, 1, *canvas), view(picture, canvas)[:, :1]

    def merged(maps, ordered):
        level = Level(canvas, Level.whole(canvas).patches * len(maps), ordered)
        return merge_level(picture, base, level, iter(maps), "inverse depth", lambda patches: patches.detail)

    alone = merged([step], False)
    assert alone.std() > 0.05 and torch.allclose(merged([base, step], True), alone, atol=1e-5)
    assert torch.allclose(merged([base, step], False), alone / 2, atol=1e-5)


def test_hardening_leaves_a_steep_slope_alone():
    slope = torch.linspace(0, 1, 60).square().expand(1, 1, 40, 60)
    assert torch.equal(harden(slope), slope)
