"""Each tuned step must help: an error of the final result, with a limit that is passed without the step.

The errors are against the truth, or against DPT-Large's own single pass where its estimates are replayed.
"""

from itertools import count

import cv2
import numpy as np
import pytest
import torch
from harm import harm, ripple
from replay import face_oval, picture, replayed
from standins import backend, error, furry_ball, look, scene
from steps import BOOSTING, LENS, in_eight_bits, switched_off
from subjects import added_faults

from depth_boost import Settings, boost, defocus, load_merger
from depth_boost.boost_core.merging import PatchBatch
from depth_boost.boost_core.ops import Pictures, blur
from depth_boost.boost_core.outlines import snap
from depth_boost.models.outline_network import find_outlines

MERGE_ONLY = Settings(snap_edges=False)


def harm_to_the_bird(preset=MERGE_ONLY):
    return harm(*(boost(picture("bird"), replayed("bird"), each) for each in ("single", preset)))


def error_on_a_small_soft_photo():
    image, truth = scene(0, 150, 210)
    return error(boost(cv2.GaussianBlur(image, (0, 0), 1), backend(), MERGE_ONLY), truth)


def shift_from_a_lopsided_network():
    """How far edges end up to the right, in pixels, when the network puts each one pixel to its right."""
    image, truth = scene(0)
    depth = boost(image, backend(lambda crops: look(torch.cat([crops[..., :1], crops[..., :-1]], 3))), MERGE_ONLY)
    return abs(cv2.phaseCorrelate(np.diff(truth), np.diff(depth))[0][0])


def crease_where_distrust_ends():
    """The sharpest bend in a smooth wall, beside an edge that the patch has lost."""
    across = torch.linspace(0, 1, 384).expand(1, 1, 384, 384)
    wall = 0.5 * across + 0.02 * (9 * across).sin()
    base = 0.5 * across + 0.3 * (across > 0.1)
    merged = load_merger("closed-form")(PatchBatch(base, wall, across.expand(1, 3, -1, -1), 0.2, 900))
    return blur(merged, 2)[0, 0, 192, 60:-20].diff(2).abs().max().item()


def creases_on_a_face():
    single, fast = (boost(picture("face"), replayed("face"), each) for each in ("single", "fast"))
    return added_faults(picture("face"), face_oval(), single, fast)["creases"]


def under_a_plain_sky(flaw):
    """The map of a sky with a pole in it, when every crop adds `flaw` of the pole."""
    image, calls = np.full((400, 560, 3), 0.7, np.float32), count()
    image[330:], image[60:330, 400:406, 1] = 0.2, 0.4

    def predict(crops):
        ground, pole = ((crops[:, [index]] < 0.6).float() for index in range(2))
        return blur(ground + bool(next(calls)) * (1 - ground) * flaw(pole), 0.7)

    return boost(image, backend(predict), MERGE_ONLY, flatten_blanks=False)


def test_a_plain_sky_gets_no_blotches_and_keeps_its_pole():
    generator = torch.Generator().manual_seed(0)
    depth = under_a_plain_sky(lambda pole: 0.3 * pole + 0.5 * blur(torch.randn(pole.shape, generator=generator), 4))
    assert depth[290, 403] - depth[290, 430] > 0.05
    assert np.abs(np.diff(depth[20:230, 230:310], 2)).max() < 0.0005


def depth_beyond_the_sky():
    return -under_a_plain_sky(lambda pole: -0.3 * pole).min()


def depth_of_a_pit():
    """The outline network is replaced by one that takes all that is dark for background, at coarse sizes only."""
    image, depth = np.zeros((800, 800, 3), np.uint8), torch.zeros(1, 1, 800, 800)
    image[:, 300:], depth[..., 300:] = 200, 1
    image[360:440, 360:440] = 0

    def by_colour(small, colour, coarse):
        answer = torch.tensor([0, 1, small.shape[2] < 150, 20, 0, 0, 0, -8.0] + [0] * 6)
        return answer.view(1, -1, 1, 1).expand(len(small), -1, small.shape[2] // 2, small.shape[3] // 2)

    return 1 - snap(depth, Pictures(image)[0], by_colour)[0, 0, 400, 400].item()


def terraces_from_eight_bits():
    network = replayed("bird")
    return ripple(
        boost(picture("bird"), in_eight_bits(network), MERGE_ONLY), boost(picture("bird"), network, MERGE_ONLY)
    )


def mottle_on_a_defocused_outline():
    """How much the map varies along a straight outline."""
    alpha = cv2.GaussianBlur(np.float32(np.indices((420, 600))[0] > 200), (0, 0), 5)[..., None]
    fur, behind, _ = (cv2.GaussianBlur(each, (0, 0), 5) for each in furry_ball())
    depth = torch.from_numpy(cv2.GaussianBlur(np.float32(alpha > 0.5), (0, 0), 2))[None, None]
    return snap(depth, Pictures(behind + alpha * (fur - behind))[0], find_outlines)[0, 0].std(1).max().item()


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
    "crop sharpening": (error_on_a_small_soft_photo, 0.08),
    "mirroring": (shift_from_a_lopsided_network, 0.3),
    "terrace removal": (terraces_from_eight_bits, 0.0006),
    "distrust": (lambda: 1 - harm_to_the_bird()["edges_kept"], 0.03),
    "smooth trust": (crease_where_distrust_ends, 2e-5),
    "evidence": (creases_on_a_face, 0.12),
    "the far limit": (depth_beyond_the_sky, 0.001),
    "draining": (depth_of_a_pit, 0.01),
    "sharpness": (mottle_on_a_defocused_outline, 0.005),
    "snapping": (lambda: harm_to_the_bird("balanced")["edge_px"], 2.45),
    "antialiasing": (error_on_an_antialiased_outline, 10),
    "soft steps": (error_from_soft_depth, 50),
}


@pytest.mark.parametrize("step", BOOSTING | LENS)
def test_each_step_cures_its_fault(step):
    measure, limit = FAULTS[step]
    with switched_off(step):
        without = measure()
    found = measure()
    assert found < limit < without
