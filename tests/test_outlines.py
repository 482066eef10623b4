"""The outline network, on drawings that share no code with its training scenes."""

import cv2
import numpy as np
import pytest
import torch
from silhouettes import against_matte
from skimage.data import rocket
from standins import furry_ball, scene

from depth_boost import DepthBoostError, Settings, boost, to_mask
from depth_boost.boost_core.ops import Pictures, Size, blur, resize_depth
from depth_boost.boost_core.outlines import snap
from depth_boost.models.outline_network import BUNDLED, BUNDLED_COARSE, find_outlines

HEIGHT, WIDTH = 420, 600


def snapped(depth, image, finder=find_outlines):
    return snap(torch.from_numpy(np.float32(depth))[None, None], Pictures(image)[0], finder)[0, 0].numpy()


@pytest.fixture(scope="module")
def furry():
    fur, behind, alpha = furry_ball()
    behind = cv2.GaussianBlur(behind, (0, 0), 1.5)
    return np.float32(behind + alpha[..., None] * (fur - behind)), alpha


def blob(alpha):
    """As depth networks see fur."""
    return cv2.GaussianBlur(np.float32(cv2.GaussianBlur(alpha, (0, 0), 9) > 0.12), (0, 0), 2)


def test_the_network_is_small():
    assert max(path.stat().st_size for path in (BUNDLED, BUNDLED_COARSE)) < 2_000_000


@pytest.mark.parametrize("scale", [1, 4])
def test_a_fat_blob_becomes_fur_at_any_size(furry, scale):
    image, alpha = furry
    found = snapped(blob(alpha), cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC))
    before, after = (
        against_matte(alpha, cv2.resize(each, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))
        for each in (blob(alpha), found)
    )
    assert after["wrong"] < 0.08 < 0.3 < before["wrong"] and after["moat"] < 0.005


def test_a_photo_that_is_classified_at_half_size_gets_steps_as_sharp_as_any(furry, monkeypatch):
    """Strands that are only partly sure of their side would stay halfway between the two."""
    image, alpha = furry
    monkeypatch.setattr("depth_boost.boost_core.outlines.snapping.FULL_SIZE_PIXELS", 100_000)
    found = snapped(blob(alpha), image)
    assert np.mean((found > 0.2) & (found < 0.8)) < 0.015


def test_dpt_larges_outline_of_fur_is_put_right(furry, dpt_large):
    image, alpha = furry
    single, followed = (
        against_matte(alpha, boost(image, dpt_large, Settings(high_view="none", budget=0, snap_edges=each)))
        for each in (False, True)
    )
    assert (
        followed["wrong"] < min(0.1, single["wrong"] / 2)
        and followed["judged"] > 0.97
        and followed["moat"] < single["moat"] + 0.005
    )


def test_a_range_mask_with_the_photo_is_a_soft_matte(furry):
    image, alpha = furry
    soft = (alpha > 0.1) & (alpha < 0.9)
    for depth in (np.float32(alpha > 0.5), blob(alpha), blob(alpha)[::2, ::2]):
        matte = to_mask(depth, 0.5, 1, image=image)
        assert np.abs(matte - alpha)[soft].mean() < 0.18 and np.abs(matte - alpha)[~soft].mean() < 0.01
    assert np.allclose(to_mask(depth, 0, 0.5, 0, image=image), 1 - to_mask(depth, 0.5, 1, 0, image=image), atol=1e-3)
    with pytest.raises(DepthBoostError, match="another image"):
        to_mask(depth.T, 0.5, 1, image=image)


@pytest.mark.parametrize("seed", range(3))
def test_right_edges_are_left_alone(seed):
    image, truth = scene(seed)
    assert np.mean(np.abs(snapped(truth, image) - truth) > 0.1) < 0.005


@pytest.mark.parametrize("seed", range(4))
def test_it_cannot_overshoot_on_any_photo_and_depth(seed):
    random = np.random.default_rng(seed)
    image = cv2.resize(random.random((40, 50, 3)), random.integers(1, 400, 2), interpolation=cv2.INTER_NEAREST)
    depth = np.float32(random.integers(2, size=(9, 7))).repeat(20, 0).repeat(20, 1) * 50 - 7
    found = snapped(depth, image)
    assert found.shape == image.shape[:2] and found.min() > -7.001 and found.max() < 43.001


def test_the_maps_scale_and_shift_carry_through(furry):
    image, alpha = furry
    assert np.abs((snapped(300 * blob(alpha) + 40, image) - 40) / 300 - snapped(blob(alpha), image)).max() < 0.01


def test_the_network_runs_only_where_there_are_steps():
    def tiles_for(depth, photo):
        tiles = []
        snapped(depth, photo, lambda *inputs: tiles.append(1) or find_outlines(*inputs))
        return len(tiles)

    slope, corner = np.linspace(0, 1, 1500)[None].repeat(1000, 0), np.zeros((1000, 1500))
    corner[:50, :50] = 1
    sharp = np.random.default_rng(0).integers(0, 256, (1000, 1500, 3), np.uint8)
    assert tiles_for(slope, sharp) == 0 and tiles_for(corner, sharp) <= 4
    # Nor where the photo has no detail to follow.
    assert tiles_for(corner, np.zeros_like(sharp)) == 2


def test_snapping_moves_a_soft_step_two_pixels_off_to_within_one_of_the_photos_edge():
    image = torch.full((200, 400, 3), 0.2)
    image[:, 202:] = 0.7
    soft = blur((torch.arange(200) >= 100).float().expand(1, 1, 100, 200), 1.2)
    row = snap(soft, Pictures(image)[0], find_outlines)[0, 0, 100]
    assert row[200] < 0.25 and row[202] > 0.9
    assert row.min() >= 0 and row.max() <= 1 + 1e-6


def test_snapping_copies_no_texture_onto_a_slope():
    noise = torch.rand(200, 400, 3, generator=torch.Generator().manual_seed(0))
    slope = torch.linspace(0, 1, 200).expand(1, 1, 100, 200)
    assert torch.allclose(
        snap(slope, Pictures(noise)[0], find_outlines), resize_depth(slope, Size(200, 400)), atol=1e-6
    )


def test_no_texture_is_copied_into_the_surfaces_beside_a_step():
    image = cv2.resize(rocket(), (WIDTH, HEIGHT)) // 2
    image[:, 300:] = 255 - image[::-1, :300]
    depth = np.linspace(0, 0.5, HEIGHT)[:, None] + 0.5 * (np.arange(WIDTH) >= 300)
    change = np.abs(snapped(depth, image) - depth)
    assert max(change[:, :296].max(), change[:, 304:].max()) < 0.005


def test_the_gaps_between_leaves_open_where_the_map_has_webbed_them():
    fur, behind, _ = furry_ball()
    leaves = np.zeros((HEIGHT, WIDTH), np.uint8)
    leaves[260:] = 1
    for left in range(0, WIDTH, 40):
        cv2.fillPoly(leaves, [np.array([(left, 260), (left + 20, 230), (left + 30, 260)])], 1)
    image = np.where(leaves[..., None], np.roll(fur, 60, 0) + np.array([0, 0.25, -0.1]), behind).clip(0, 1)
    webbed = cv2.GaussianBlur(np.float32(np.indices(leaves.shape)[0] > 230), (0, 0), 2)
    found, band = snapped(webbed, image), slice(233, 255)
    assert np.mean((found[band] > 0.5) != leaves[band]) < 0.1 < 0.5 < 1 - leaves[band].mean()
