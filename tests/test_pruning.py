"""Passes are spent only where they can change the map."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
from standins import backend, look, scene

from depth_boost import BackendSpec, Settings, boost, boost_maps, boost_video, plan
from depth_boost.boost_core.ops import blur, dilate, erode

SPEC = BackendSpec(192, 8)
MERGE_ONLY = Settings(snap_edges=False, flatten_blanks=False)


def plain_outline():
    """A printed card before a printed wall. Red is the depth, and the print is in green and blue."""
    image = cv2.resize(np.random.default_rng(0).integers(0, 256, (150, 200, 3), np.uint8), (1200, 900))
    image[..., 0] = np.where(np.arange(1200) < 500, 200, 50)
    return image


def by_red(crops):
    """Blind to anything thinner than two of its own pixels."""
    return blur(dilate(erode(crops[:, :1], 1), 1), 1) + torch.linspace(0, 0.01, crops.shape[2])[:, None]


def boosted(image, predict=by_red, preset=MERGE_ONLY, **options):
    """The maps, and the passes that were made."""
    counts = []
    network = backend(lambda crops: counts.append(len(crops)) or predict(crops), SPEC)
    return boost_maps(image, network, preset, **options), sum(counts)


def test_a_plain_outline_costs_under_half_of_its_plan_and_clutter_all_of_it():
    assert boosted(plain_outline())[1] < plan(plain_outline(), SPEC, MERGE_ONLY)[0].passes / 2
    cluttered = np.tile(scene(0)[0], (2, 2, 1))
    first_level = Settings(snap_edges=False, budget=25)
    assert boosted(cluttered, look, first_level)[1] == plan(cluttered, SPEC, first_level)[0].passes


def test_a_wire_that_the_base_misses_is_found():
    image = np.linspace(0, 90, 900, dtype=np.uint8)[:, None, None].repeat(1200, 1).repeat(3, 2)
    image[800:] = 200
    image[..., 0] = cv2.line(image[..., 0].copy(), (0, 200), (1199, 260), 220, 2)

    def network(crops):
        """Green is a slope. Red is seen only where shrinking has not faded it."""
        return blur(crops[:, 1:2] + 0.1 * (crops[:, :1] > 0.8), 1)

    def height_of_the_wire(budget):
        (depth,), _ = boosted(image, network, replace(MERGE_ONLY, budget=budget))
        columns = depth.normalised()[:, 300:900]
        return columns[205:255].amax(0) - columns[270]

    assert height_of_the_wire(0).max() < 0.002 and height_of_the_wire(35).median() > 0.02


def test_no_finer_level_follows_one_that_changed_nothing():
    image, settings = np.tile(scene(0)[0], (2, 2, 1)), Settings(high_view="none", snap_edges=False, budget=120)
    calls = iter(range(1000))
    levels = plan(image, SPEC, settings)[0].levels
    passes = boosted(image, lambda crops: look(crops) * (next(calls) == 0), settings)[1]
    assert len(levels) > 2 and passes < len(levels[1].patches) + len(levels[-1].patches) / 2


def test_an_own_base_gets_every_patch():
    image = plain_outline()
    assert boosted(image, base=image[..., 0])[1] == plan(image, SPEC, MERGE_ONLY)[0].passes


@pytest.mark.parametrize("as_video", [False, True])
def test_a_shots_frames_all_get_the_patches_that_any_sample_wants(as_video):
    frames = np.stack([plain_outline()[::2, ::2]] * 10)
    frames[8, 20:200:20, 350:550, 0] = frames[8, 21:200:20, 350:550, 0] = 250
    frames[8, 22:200:20, 350:550, 0] = frames[8, 23:200:20, 350:550, 0] = 250

    def passes(frames):
        reports = []
        options = {"progress": lambda *counts: reports.append(counts)}
        network = backend(lambda crops: blur(crops[:, :1], 1), SPEC)
        if as_video:
            list(boost_video(list(frames), network, MERGE_ONLY, **options))
        else:
            boost(frames, network, MERGE_ONLY, clip=True, **options)
        done, total = reports[-1]
        assert done == total and done % len(frames) == 0
        return done // len(frames)

    assert passes(frames[:8]) < passes(frames) < plan(frames, SPEC, MERGE_ONLY, clip=True)[0].passes
