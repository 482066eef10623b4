"""Floors on what boosting makes of a real network's estimates. Raise them when the method improves."""

import cv2
import numpy as np
import pytest
import torch
from harm import harm
from replay import FOLDER, NAMES, face_oval, picture, replayed, true_disparity
from subjects import added_faults

from depth_boost import Settings, boost, to_grey
from depth_boost.boost_core.ops import Pictures
from depth_boost.boost_core.outlines import snap
from depth_boost.evaluation.metrics import score
from depth_boost.models.outline_network import find_outlines


def test_the_replays_are_small():
    assert sum(path.stat().st_size for path in FOLDER.glob("*_estimates.*")) < 5_000_000


def test_boosting_finds_the_motorcycles_edges():
    single, boosted = (
        score(true_disparity(), boost(picture("motorcycle"), replayed("motorcycle"), name))
        for name in ("single", "balanced")
    )
    assert boosted["d3r"] < 0.12 and boosted["d3r"] < 0.6 * single["d3r"]
    assert boosted["edge_f1"] > 0.545 and boosted["fitted_rmse"] < single["fitted_rmse"]


@pytest.mark.parametrize("name", NAMES)
def test_boosting_does_no_harm(name):
    """The outline network opens real gaps in foliage, which `harm` counts against it, so the merge is judged too."""
    presets = "single", Settings(snap_edges=False), "balanced"
    single, *maps = (boost(picture(name), replayed(name), preset) for preset in presets)
    merged, finished = (harm(single, each) for each in maps)
    assert merged["agreement"] > 0.975 and merged["flat_noise"] < 0.028 and finished["agreement"] > 0.96
    assert finished["edges_kept"] > 0.96 and finished["overshoot"] < 0.015 and finished["edge_px"] < 2.45


@pytest.fixture(scope="module")
def face():
    return picture("face"), face_oval(), boost(picture("face"), replayed("face"), "single")


def test_a_face_gets_no_holes_and_no_creases(face):
    image, oval, single = face
    faults = added_faults(image, oval, single, boost(image, replayed("face"), "fast"))
    assert faults["holes"] == 0 and faults["creases"] < 0.12


@pytest.mark.parametrize("colour", [(35, 28, 22), (90, 70, 55), (225, 220, 215)], ids=["pupils", "brows", "teeth"])
def test_a_face_gets_no_holes_before_a_background_of_its_own_colours(face, colour):
    image, oval, single = face
    near = to_grey(single)[..., None] > 0.45
    fat = torch.from_numpy(cv2.dilate(single, np.ones((41, 41))))[None, None]
    restaged = np.where(near, image, np.uint8(colour))
    snapped = snap(fat, Pictures(restaged)[0], find_outlines)[0, 0].numpy()
    assert added_faults(image, oval, single, snapped)["holes"] < 2
