"""Switches off each tuned step in turn, and prints the scores without it.

With no folders it uses the tests' two pictures. Steps that change the crops need new passes of DPT-Large.
`terraces` is the ripple that 8-bit estimates add, in ten-thousandths of the range.
"""

import argparse
from contextlib import nullcontext
from pathlib import Path

from common import cached_backend
from harm import harm, ripple
from lens import mean_decibels
from steps import BOOSTING, LENS, in_eight_bits, switched_off

from depth_boost import boost
from depth_boost.evaluation.datasets import find_scenes
from depth_boost.evaluation.metrics import score
from depth_boost.evaluation.report import mean_row, table
from depth_boost.files.photos.images import read_image

import replay  # isort: skip (it is found through `common`)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--dataset", type=Path, help="scenes with ground truth")
parser.add_argument("--photos", type=Path, help="photos, to measure harm on")
parser.add_argument("--lens", type=Path, help="path-traced references, for the lens's steps")
parser.add_argument("--preset", default="balanced")
parser.add_argument("--only", nargs="*", choices=BOOSTING, default=list(BOOSTING), metavar="STEP")
parser.add_argument("--cache", type=Path, help="a folder for the network's outputs")
options = parser.parse_args()

backend = cached_backend("dpt-large", options.cache)
scenes, photos = [(replay.picture("motorcycle"), replay.true_disparity())], [replay.picture("bird")]
if options.dataset:
    scenes = [(read_image(scene.image).pixels, scene.disparity()) for scene in find_scenes(options.dataset)]
if options.photos:
    photos = [read_image(path).pixels for path in sorted(options.photos.iterdir())]


def scene_row(image, truth):
    scores = score(truth, boost(image, backend, options.preset))
    return {key: scores[key] for key in ("d3r", "edge_f1", "fitted_rmse")}


def photo_row(image):
    depth = boost(image, backend, options.preset)
    scores = harm(boost(image, backend, "single"), depth)
    scores["terraces"] = 10_000 * ripple(boost(image, in_eight_bits(backend), options.preset), depth)
    return {key: scores[key] for key in ("edges_kept", "flat_noise", "edge_px", "terraces")}


def show(steps, measure):
    rows = {}
    for step in (None, *steps):
        with switched_off(step) if step else nullcontext():
            rows[f"without {step}" if step else "with every step"] = measure()
    print(table(rows), end="\n\n", flush=True)


show(options.only, lambda: mean_row([scene_row(*scene) for scene in scenes]) | mean_row(list(map(photo_row, photos))))
if options.lens:
    show(LENS, lambda: {"exact depth": mean_decibels(options.lens, 0), "soft depth": mean_decibels(options.lens, 2)})
