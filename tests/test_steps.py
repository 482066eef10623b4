"""Each tuned step has a measure of the fault that it cures, and a limit that is passed without it."""

from itertools import count

import cv2
import numpy as np
import pytest
import torch
from harm import harm, ripple
from replay import picture, replayed
from standins import backend, error, look, scene
from steps import BOOSTING, LENS, in_eight_bits, switched_off

from depth_boost import Settings, boost, defocus
from depth_boost.boost_core.ops import blur
from depth_boost.boost_core.outlines import snapping
from depth_boost.models.outline_network import find_outlines

MERGE_ONLY = Settings(snap_edges=False)


def harm_to_the_bird(preset=MERGE_ONLY):
    return harm(*(boost(picture("bird"), replayed("bird"), each) for each in ("single", preset)))


def softness_of_enlarged_crops():
    """The width in pixels of an edge, in the last crop that holds one."""
    widths = []

    def measuring(crops):
        if crops.max() - crops.min() > 0.4:
            widths.append(0.5 / crops.diff().abs().max().item())
        return look(crops)

    boost(np.tile(np.float32([0.25] * 10 + [0.75] * 10), (80, 5)), backend(measuring))
    return widths[-1]


def shift_from_a_lopsided_network():
    """How far edges end up to the right, in pixels, when the network puts each one pixel to its right."""
    image, truth = scene(0)
    depth = boost(image, backend(lambda crops: look(torch.cat([crops[..., :1], crops[..., :-1]], 3))), MERGE_ONLY)
    return abs(cv2.phaseCorrelate(np.diff(truth), np.diff(depth))[0][0])


def scatter_from_a_noisy_network():
    generator, image = torch.Generator().manual_seed(0), scene(0, 150, 210)[0]

    def noisy(crops):
        return look(crops) + blur(torch.randn(crops[:, :1].shape, generator=generator), 2)

    return error(*(boost(image, backend(noisy), Settings(budget=120, snap_edges=False)) for _ in range(2)))


def error_when_every_other_crop_fails():
    calls, (image, truth) = count(), scene(0)
    return error(boost(image, backend(lambda crops: look(crops) * (next(calls) % 2 == 0)), MERGE_ONLY), truth)


def rise_of_a_dark_sky():
    """Seen whole, the sky lies behind the beams. Close up, the network bends it towards the viewer."""
    image = np.random.default_rng(0).normal(12, 1.5, (600, 840, 1)).repeat(3, 2)
    image[:, 100::210] = image[150::300] = 200
    image, calls = cv2.dilate(image.astype(np.uint8), np.ones((30, 30))), count()

    def bending(crops):
        darkness = blur((crops[:, :1] < 0.2).float(), 8) ** 4
        return 3 * blur(crops[:, :1], 1) + bool(next(calls)) * darkness * crops[:, :1].lt(0.2)

    depth = boost(image, backend(bending), flatten_blanks=False)
    sky = cv2.erode(np.uint8(image[..., 0] < 100), np.ones((9, 9))) > 0
    return np.percentile(depth[sky] - 3 * image[sky].mean() / 255, 99) / np.ptp(depth)


def terraces_from_eight_bits():
    network = replayed("bird")
    return ripple(
        boost(picture("bird"), in_eight_bits(network), MERGE_ONLY), boost(picture("bird"), network, MERGE_ONLY)
    )


def width_of_a_low_step():
    """In pixels, where the photo shows nothing."""
    depth = torch.zeros(1, 1, 200, 300)
    depth[..., 100:], depth[..., 250:] = 0.05, 1
    row = snapping.snap(blur(depth, 1.5), torch.zeros(1, 3, 200, 300).byte(), find_outlines)[0, 0, 100, :200]
    return 0.05 / row.diff().max().item()


def disc_over_green():
    large = np.zeros((800, 800), np.float32)
    alpha = cv2.resize(cv2.circle(large, (400, 400), 200, 1, -1), (200, 200), interpolation=cv2.INTER_AREA)
    return np.dstack([alpha, 1 - alpha, 0 * alpha]), np.float32(alpha > 0.5)


def error_on_an_antialiased_outline():
    """Blurring plain green changes nothing, so the right result is the photo."""
    image, depth = disc_over_green()
    return np.abs(defocus(image, depth, 1, 12, input_is_linear=True) - image).sum()


def error_from_soft_depth():
    image, depth = disc_over_green()
    soft, hard = (
        defocus(image, each, 0, 12, input_is_linear=True) for each in (cv2.GaussianBlur(depth, (0, 0), 2), depth)
    )
    return np.abs(soft - hard).sum()


FAULTS = {
    "crop sharpening": (softness_of_enlarged_crops, 1.5),
    "mirroring": (shift_from_a_lopsided_network, 0.3),
    "level weights": (scatter_from_a_noisy_network, 0.11),
    "terrace removal": (terraces_from_eight_bits, 0.0006),
    "distrust": (lambda: 1 - harm_to_the_bird()["edges_kept"], 0.03),
    "trust voting": (error_when_every_other_crop_fails, 0.0735),
    "calming": (lambda: harm_to_the_bird()["flat_noise"], 0.027),
    "the dark sky's ceiling": (rise_of_a_dark_sky, 0.03),
    "steepening": (width_of_a_low_step, 1.8),
    "snapping": (lambda: harm_to_the_bird("balanced")["edge_px"], 2.45),
    "lens soft edges": (error_on_an_antialiased_outline, 10),
    "lens hardening": (error_from_soft_depth, 50),
}


@pytest.mark.parametrize("step", BOOSTING | LENS)
def test_each_step_cures_its_fault(step):
    measure, limit = FAULTS[step]
    with switched_off(step):
        without = measure()
    found = measure()
    assert found < limit < without
