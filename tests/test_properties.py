"""What holds for any plan, any strips and any filter, on inputs that Hypothesis draws from a fixed seed."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from standins import scene

from depth_boost import plan
from depth_boost.boost_core.ops import (
    Box,
    Size,
    blur,
    dilate,
    erode,
    fit,
    in_strips,
    resize,
    resize_depth,
    resized_part,
    strips_of,
)
from depth_boost.boost_core.options import PRESETS
from depth_boost.boost_core.planning.tiling import MIN_OVERLAP, cover, starts
from depth_boost.models.catalogue import MODELS

SPECS = st.sampled_from([model.spec for model in MODELS.values()])
STRIP_VALUES = "depth_boost.boost_core.ops.strips.STRIP_VALUES"


def sizes(most, least=1):
    return st.builds(Size, st.integers(least, most), st.integers(least, most))


@st.composite
def maps(draw, most=60):
    generator = torch.Generator().manual_seed(draw(st.integers(0, 1000)))
    return torch.rand(1, 1, *draw(sizes(most)), generator=generator)


@given(sizes(1800), SPECS, st.sampled_from(["fast", "balanced", "max", "paper"]), st.floats(0, 1))
def test_a_plan_keeps_its_budget_its_size_rule_and_its_canvas(size, spec, preset, share):
    image, settings = scene(0, *size)[0], PRESETS[preset]
    assert plan(image, spec, preset)[0].cost <= settings.budget
    planned, base = (plan(image, spec, replace(settings, budget=each))[0] for each in (share * settings.budget, 0))
    assert planned.cost <= max(share * settings.budget, base.cost) + 1e-6
    assert planned.levels[: len(base.levels)] == base.levels
    for level in planned.levels:
        assert all(side % spec.multiple == 0 for size in level.inputs for side in size)
        for box in (each.box for each in level.patches):
            assert min(box.top, box.left, level.canvas.height - box.bottom, level.canvas.width - box.right) >= 0


@given(sizes(4000, least=50), SPECS, st.floats(1, 3.5))
def test_a_cover_leaves_no_gap(size, spec, zoom):
    level = cover(size, spec, zoom)
    seen = np.zeros(level.canvas, bool)
    for each in level.patches:
        seen[each.box.rows, each.box.columns] = True
    assert seen.all()


@given(st.integers(64, 600), st.integers(0, 5000))
def test_crops_reach_both_ends_with_their_overlap_and_none_is_spare(side, extra):
    offsets, stride = starts(side + extra, side, MIN_OVERLAP), side * (1 - MIN_OVERLAP)
    assert offsets[0] == 0 and offsets[-1] == extra
    assert (np.diff(offsets) < stride + 1).all() and (len(offsets) - 2) * stride < extra


@given(sizes(300), sizes(300), st.data())
def test_a_mapped_box_is_never_empty_or_outside(source, target, data):
    top, left = (data.draw(st.integers(0, side - 1)) for side in source)
    box = Box(top, left, data.draw(st.integers(1, source.height - top)), data.draw(st.integers(1, source.width - left)))
    mapped = box.mapped(source, target)
    assert min(mapped.size) >= 1 and mapped.bottom <= target.height and mapped.right <= target.width


@given(maps(120), st.integers(0, 4), st.integers(1, 500), st.sampled_from([2, 3]))
def test_strips_give_what_the_whole_gives(values, radius, strip_values, axis):
    def operator(strip, other):
        return dilate(strip, radius) - other

    with patch(STRIP_VALUES, strip_values):
        assert torch.equal(in_strips(operator, values, -values, axis=axis, margin=radius), operator(values, -values))


@given(maps(30), st.integers(1, 30))
def test_resizing_to_one_column_is_as_to_one_row(values, side):
    assert torch.allclose(resize(values, Size(side, 1)), resize(values.mT, Size(1, side)).mT, atol=1e-4)


@given(maps(30), sizes(90, least=30), st.integers(1, 3000))
def test_resizing_in_strips_is_bilinear(values, size, strip_values):
    with patch(STRIP_VALUES, strip_values):
        found = torch.cat([resized_part(values, size, box) for box in strips_of(size, 3, values.device)], 2)
    assert torch.allclose(found, F.interpolate(values, size, mode="bilinear"), atol=1e-4)


@given(maps(), st.integers(0, 20))
def test_dilation_and_erosion_agree_with_scipy(values, radius):
    for ours, theirs in ((dilate, ndimage.maximum_filter), (erode, ndimage.minimum_filter)):
        assert np.array_equal(ours(values, radius)[0, 0], theirs(values[0, 0], 2 * radius + 1, mode="nearest"))


@given(st.integers(0, 100), st.floats(0.5, 14))
def test_blur_agrees_with_scipy(seed, sigma):
    values = scene(seed)[1]
    difference = blur(torch.from_numpy(values)[None, None], sigma)[0, 0].numpy() - ndimage.gaussian_filter(
        values, sigma
    )
    assert abs(difference)[40:-40, 40:-40].max() < 0.02


@given(maps(), sizes(200), st.floats(0.3, 40))
def test_no_filter_leaves_its_inputs_range_and_each_commutes_with_mirroring(values, size, sigma):
    for operator in (lambda each: blur(each, sigma), lambda each: resize(each, size)):
        assert torch.allclose(operator(values.flip(3)), operator(values).flip(3), atol=1e-4)
    for result in (blur(values, sigma), resize(values, size), resize_depth(values, size)):
        assert values.min() - 1e-5 <= result.min() and result.max() <= values.max() + 1e-5


@given(maps(), st.floats(-50, 50), st.floats(-50, 50))
def test_a_fit_recovers_a_scale_and_a_shift(values, scale, shift):
    assert torch.allclose(fit(values, scale * values + shift), scale * values + shift, atol=1e-3)
