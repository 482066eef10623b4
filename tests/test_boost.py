from collections import Counter
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from standins import SPEC, backend, correlation, error, look, scene

from depth_boost import DepthBoostError, Settings, boost, boost_maps, depth_from_image, load_merger, plan
from depth_boost.boost_core.merging import with_strength
from depth_boost.boost_core.ops import Pictures, blur
from depth_boost.boost_core.options import PRESETS
from depth_boost.jobs.networks import networks_of
from depth_boost.jobs.photo import double_estimate, merge_patches
from depth_boost.jobs.planning import plan_pictures


@pytest.mark.parametrize("seed", range(3))
def test_each_preset_is_closer_to_the_truth_than_the_one_before(seed):
    image, truth = scene(seed)
    single, fast, balanced, paper = (
        error(boost(image, backend(), replace(PRESETS[name], snap_edges=False)), truth)
        for name in ("single", "fast", "balanced", "paper")
    )
    assert balanced < fast < 0.75 * single and paper < 0.85 * single
    # These photos are their own depth, so the outline network finds in them what further passes would.
    assert all(error(boost(image, backend(), name), truth) < 0.85 * balanced for name in ("fast", "balanced"))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_run_makes_no_more_than_the_planned_passes_and_reports_them(image, preset):
    seen, reported = [], []

    def counting(crops):
        seen.extend([crops.shape[2:]] * len(crops))
        return look(crops)

    boost(image, backend(counting, batch=4), preset, progress=lambda *counts: reported.append(counts))
    planned = [size for level in plan(image, SPEC, preset)[0].levels for size in level.inputs]
    assert seen == planned if preset in ("single", "paper") else Counter(seen) <= Counter(planned)
    assert reported[-1] == (len(seen), len(seen))


def test_batches_shrink_when_memory_runs_out_and_the_result_is_the_same(image):
    sizes = []

    def cramped(crops):
        if len(crops) > 4:
            raise torch.OutOfMemoryError("CUDA out of memory")
        sizes.append(len(crops))
        return look(crops)

    assert np.allclose(boost(image, backend(cramped, batch=16)), boost(image, backend()), atol=1e-5)
    assert np.median(sizes) >= 3


def test_the_images_type_does_not_change_the_result(image):
    expected = boost(image, backend(), "fast")
    assert expected.dtype == np.float32
    rgba = np.dstack([image, np.full_like(image[..., 0], 255)])
    for form in (image / 255, image.astype(np.uint16) * 257, image[..., 0], rgba, torch.from_numpy(image).half() / 255):
        result = boost(form, backend(), "fast")
        assert type(result) is type(form) and np.array_equal(result, expected)


def test_images_of_a_batch_are_independent():
    images = np.stack([scene(seed)[0] for seed in range(2)])
    assert np.array_equal(boost(images, backend(), "fast"), [boost(image, backend(), "fast") for image in images])


@pytest.mark.parametrize("size", [(1, 1), (2, 700), (64, 64), (100, 8000), (1024, 683)])
@pytest.mark.parametrize("preset", ["balanced", "paper"])
def test_any_shape_gives_a_finite_map_of_that_shape(size, preset):
    for image in (np.zeros((*size, 3), np.uint8), scene(0, *size)[0]):
        depth = boost(image, backend(), replace(PRESETS[preset], budget=40))
        assert depth.shape == size and np.isfinite(depth).all()


def test_a_network_that_returns_zero_over_the_sky_keeps_it_flat(image):
    image[:150] = 0
    depth = boost(image, backend(lambda crops: (crops.mean(1) - 0.05).relu()))
    assert np.ptp(depth[:100]) < 0.02 * np.ptp(depth)


@pytest.mark.parametrize(("height", "width", "column"), [(1024, 683, 301), (2160, 3840, 1777)])
def test_a_step_stays_within_half_a_pixel_and_has_no_rim(height, width, column):
    image = np.full((height, width, 3), 60, np.uint8)
    image[:, column:] = 200
    row = boost(image, backend())[height // 2]
    far, near = row[column - 40], row[column + 40]
    around = (row[column - 40 : column + 40] - far) / (near - far)
    assert abs(np.interp(0.5, around[38:42], np.arange(38, 42) + 0.5) - 40) < 0.5
    assert around.min() > -0.02 and around.max() < 1.02


def test_a_slope_has_no_bands():
    ramp = np.linspace(0, 1, 900, dtype=np.float32)[None].repeat(300, 0)
    rises = np.diff(boost(ramp, backend())[150, 30:-30])
    assert rises.min() > 0.3 * rises.mean() and rises.max() < 2 * rises.mean()


@pytest.mark.parametrize(("kind", "shift"), [("metric depth", 0), ("depth", 5)])
def test_a_network_that_returns_depth_gives_true_inverse_depth(kind, shift):
    image, truth = scene(0)
    depth = boost(image, backend(lambda crops: 1 / crops.mean(1).clamp(min=0.1) + shift, replace(SPEC, kind=kind)))
    assert correlation(depth, truth) > correlation(-1 / truth, truth) + 0.02


def test_a_depth_networks_result_keeps_its_single_passs_units_whatever_patches_find():
    """A slit too thin for the whole view is by far the farthest thing that patches see."""
    image = scene(0, 600, 840)[0].clip(60)
    image[100:500, 400:402] = 0
    network = backend(lambda crops: blur(3 - crops[:, :1] + 6 * (crops[:, :1] < 0.1), 0.7), replace(SPEC, kind="depth"))
    options = ({"preset": "single"}, {"strength": 0}, {})
    single, weakest, full = (boost(image, network, flatten_blanks=False, **each) for each in options)
    assert np.allclose(weakest, single, atol=1e-6) and full[300, 400] < single[300, 400]
    assert abs(np.median(full - single)) < 0.02 * np.ptp(single)


def test_an_own_base_gains_detail_and_keeps_its_shape():
    image, truth = scene(2)
    edit = np.linspace(0, 1, truth.shape[1], dtype=np.float32)
    base = cv2.GaussianBlur(truth, (0, 0), 4) + edit
    depth = boost(image, backend(), base=base)
    assert np.abs(depth - truth - edit).mean() < 0.8 * np.abs(base - truth - edit).mean()
    assert np.abs(cv2.GaussianBlur(depth - base, (0, 0), 25)).max() < 0.04


def test_an_own_base_keeps_its_own_sharp_edges():
    image, truth = scene(2, 900, 1260)
    steps = np.abs(np.diff(truth)) > 0.2
    assert np.abs(np.diff(boost(image, backend(), base=truth)) - np.diff(truth))[steps].mean() < 0.01


@pytest.mark.parametrize("levels", [12, 30, 200])
@pytest.mark.parametrize("kind", ["inverse depth", "depth"])
def test_an_eight_bit_base_loses_its_terraces_and_keeps_its_steps(levels, kind):
    truth = np.linspace(20, 20 + levels, 600)[:, None].repeat(400, 1) / 255
    truth[200:400, 250:350] = 1
    base = depth_from_image((truth * 255).round().astype(np.uint8), kind)
    depth = boost(truth, backend(), "fast", base=base)
    rises = np.diff(depth[100:-100, 20:120].mean(1))
    assert rises.max() < 3 * rises.mean()
    assert np.abs(depth - base.values.numpy())[195:405, 245:355].max() < 0.005


def test_a_brushs_hard_edge_gives_way_to_the_photos_outline():
    rows, columns = np.indices((300, 420))
    distance, grain = np.hypot(rows - 150, columns - 210), np.random.default_rng(0).normal(0, 0.02, (300, 420))
    photo = 0.25 + 0.5 * (80.5 - distance).clip(0, 1) + cv2.GaussianBlur(grain, (0, 0), 1)
    painted = np.float32(np.hypot(rows - 147, columns - 214) < 92)
    steepness = cv2.morphologyEx(boost(photo, backend(), base=painted), cv2.MORPH_GRADIENT, np.ones((3, 3)))
    on_brush = (np.abs(np.diff(painted, prepend=0)) > 0) & (distance > 86)
    assert np.median(steepness[abs(distance - 80) < 0.5]) > 0.7 and np.percentile(steepness[on_brush], 95) < 0.15


def test_strength_and_mask_blend_from_the_single_pass(image):
    single, full = boost(image, backend(), "single"), boost(image, backend())
    assert np.allclose(boost(image, backend(), strength=0.25), 0.75 * single + 0.25 * full, atol=1e-5)
    mask = np.zeros(image.shape[:2], bool)
    mask[:, :200] = True
    masked = boost(image, backend(), mask=mask)
    assert np.allclose(masked[:, 200:], single[:, 200:], atol=1e-5)
    assert not np.allclose(masked[:, :200], single[:, :200], atol=0.1)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda image: {"image": image * np.nan}, "NaN"),
        (lambda image: {"image": image * 1.0}, "floats in 0..1"),
        (lambda image: {"image": image.transpose(2, 0, 1)}, "channels last"),
        (lambda image: {"image": image / 127.5 - 1}, "for -1..1"),
        (lambda image: {"image": image.astype(np.int32) * 257}, "its white is unknown"),
        (lambda image: {"mask": image[..., 0].astype(np.int32) * 257}, "its white is unknown"),
        (lambda image: {"mask": image[..., 0].T}, "Transpose or rotate"),
        (lambda image: {"mask": image[::2, ::2, 0].T}, "Transpose or rotate"),
        (lambda image: {"image": image[:, :310], "base": image[:, :310, 0].T}, "another image"),
        (lambda image: {"backend": "no-such-model"}, "neither a model's name"),
        (lambda image: {"image": image[:0]}, "at least one pixel"),
        (lambda image: {"image": "photo.jpg"}, "numpy array"),
        (lambda image: {"preset": "best"}, "Choose one of"),
        (lambda image: {"base": depth_from_image(image.transpose(1, 0, 2))}, "another image"),
        (lambda image: {"backend": backend(lambda crops: crops)}, "must return maps shaped"),
        (lambda image: {"backend": backend(lambda crops: look(crops) * np.nan)}, "float32"),
    ],
)
def test_bad_input_is_explained(image, change, words):
    with pytest.raises(DepthBoostError, match=words):
        boost_maps(**{"image": image, "backend": backend(), **change(image)})


def test_patches_carry_on_from_a_double_estimate_as_it_was_weakened(image):
    pictures, networks = Pictures(image), networks_of(backend(), load_merger())
    (planned,) = plan_pictures(pictures, SPEC, Settings())
    weakened = with_strength(double_estimate(pictures, [planned.base], networks), 0)
    no_patches = replace(planned.patches, levels=())
    (found,) = merge_patches(pictures, [no_patches], networks, weakened, Settings(snap_edges=False))
    assert error(found.values, boost(image, backend(), "single")) < 0.1 * error(found.values, scene(0)[1])
