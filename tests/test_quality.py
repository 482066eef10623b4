"""Floors on what boosting makes of a real network's estimates. Raise them when the method improves."""

import pytest
from harm import harm
from replay import FOLDER, NAMES, picture, replayed, true_disparity

from depth_boost import Settings, boost
from depth_boost.evaluation.metrics import score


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
