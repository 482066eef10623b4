import numpy as np
import pytest
import torch
from second_device import DEVICE, second_device

from depth_boost import DepthBoostError, depth_from_image, to_grey, to_mask
from depth_boost.boost_core import outputs
from depth_boost.boost_core.ops import Size
from depth_boost.boost_core.options import Hint

RAMP = np.linspace(0, 1, 400, dtype=np.float32)[None].repeat(200, 0)


def test_the_default_hint_spans_the_range_with_near_white():
    assert np.allclose(to_grey(depth_from_image(RAMP * 7 + 3)), RAMP, atol=1e-6)


def test_shrinking_is_antialiased():
    stripes = (np.arange(400) % 2 + 0 * RAMP).astype(np.float32)
    assert torch.allclose(to_grey(depth_from_image(stripes), (33, 66)), torch.tensor(0.5), atol=0.08)


def test_another_shape_is_cropped_from_the_centre_or_stretched():
    depth = depth_from_image(RAMP)
    assert to_grey(depth, (50, 50))[0, [0, -1]].tolist() == pytest.approx([0.25, 0.75], abs=0.02)
    assert to_grey(depth, (50, 50), "stretch")[0, [0, -1]].tolist() == pytest.approx([0, 1], abs=0.02)


def test_percentiles_polarity_and_gamma():
    depth = depth_from_image(RAMP)
    assert np.allclose(to_grey(depth, outlier_percent=25), (2 * RAMP - 0.5).clip(0, 1), atol=0.01)
    assert np.allclose(to_grey(depth, polarity="near is black", gamma=2), 1 - RAMP**0.5, atol=1e-3)


def test_dilation_is_round_and_centred_and_softening_blurs():
    point = np.zeros((200, 200), np.float32)
    point[100, 100] = 1
    grown, distance = (
        to_grey(depth_from_image(point), dilate_near=10).numpy(),
        np.hypot(*(np.indices(point.shape) - 100)),
    )
    assert grown[distance < 18].mean() > 0.99 and not grown[distance > 23].any()
    assert to_grey(depth_from_image(point), soften=1).max() < 0.1


@pytest.mark.parametrize("radius", range(1, 13))
def test_dilation_leaves_no_holes_at_any_radius(radius):
    point = np.zeros((500, 500), np.float32)
    point[250, 250] = 1
    grown, distance = to_grey(point, dilate_near=radius / 5), np.hypot(*(np.indices(point.shape) - 250))
    assert grown[distance <= radius].all() and not grown[distance > 1.1 * radius + 0.7].any()


def test_a_range_gives_a_soft_mask():
    row = to_mask(depth_from_image(RAMP), 0.4, 0.6, 0.1)[0]
    assert row[[100, 140, 200, 260, 300]].tolist() == pytest.approx([0, 0.5, 1, 0.5, 0], abs=0.03)


def test_each_kind_and_polarity_becomes_the_same_inverse_depth():
    distance = 1 + 9 * RAMP
    inverse = to_grey(depth_from_image(1 / distance))
    for image, kind, polarity in (
        (distance, "metric depth", "near is white"),
        (RAMP, "depth", "near is black"),
        (1 - RAMP, "depth", "near is white"),
        (1 - 1 / distance, "inverse depth", "near is black"),
    ):
        assert torch.allclose(to_grey(depth_from_image(image, kind, polarity)), inverse, atol=1e-5)


def test_a_colour_map_is_refused():
    with pytest.raises(DepthBoostError, match="colour picture"):
        depth_from_image(np.dstack([RAMP, 1 - RAMP, RAMP]))


def test_a_ranges_limits_may_come_in_either_order():
    assert np.array_equal(to_mask(RAMP, 0.6, 0.4), to_mask(RAMP, 0.4, 0.6))


def test_grey_is_made_on_another_device_and_comes_back():
    depth, look = depth_from_image(RAMP), {"size": (90, 500), "gamma": 2, "soften": 1, "dilate_near": 5}
    with second_device() as usage:
        grey = outputs.to_grey(depth, Hint.among(look), Size(*look["size"]), DEVICE)
    assert usage.launches > 10 and grey.is_cpu and torch.allclose(grey, to_grey(depth, **look), atol=1e-6)
