"""Floors on what boosting makes of a real network's estimates. Raise them when the method improves."""

import pytest
from harm import harm
from replay import FOLDER, NAMES, picture, replayed, true_disparity

from depth_boost import boost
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
    found = harm(*(boost(picture(name), replayed(name), preset) for preset in ("single", "balanced")))
    assert found["agreement"] > 0.975 and found["edges_kept"] > 0.965
    assert found["flat_noise"] < 0.02 and found["overshoot"] < 0.01 and found["edge_px"] < 2.4
