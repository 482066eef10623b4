"""Quality: the presets, the mergers, 8-bit foreign estimates, and the paper's two tables."""

import argparse
from pathlib import Path

import cv2
import numpy as np
from common import cached_backend
from harm import harm, step_shape
from steps import in_eight_bits

from depth_boost import Settings, boost, load_merger, plan
from depth_boost.boost_core.framing import Framing
from depth_boost.boost_core.ops import Box, Pictures
from depth_boost.boost_core.planning import Level, Plan, search_resolution
from depth_boost.boost_core.planning.base import MAX_INPUT_SIDE
from depth_boost.evaluation.datasets import find_scenes, known
from depth_boost.evaluation.metrics import edge_f1, normalise, score
from depth_boost.evaluation.report import mean_row, table
from depth_boost.files.photos.images import read_image
from depth_boost.jobs import photo
from depth_boost.jobs.networks import networks_of
from depth_boost.jobs.planning import contexts_of

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("dataset", type=Path, help="Middlebury scenes; a disparity_half.png beside each adds fine_f1")
parser.add_argument("--model", default="dpt-large")
parser.add_argument("--presets", nargs="*", default=["single", "fast", "balanced", "max"])
parser.add_argument("--photos", type=Path, help="a folder of photos, to measure harm on")
parser.add_argument("--paper-scenes", nargs="*", default=["Adirondack", "Piano"], help="for the paper's slow tables")
parser.add_argument("--only", nargs="*", default=["presets", "table1", "table2"], help="which tables")
parser.add_argument("--cache", type=Path, help="a folder for the network's outputs")
options = parser.parse_args()
backend, scenes = cached_backend(options.model, options.cache), find_scenes(options.dataset)
paper_scenes = [scene for scene in scenes if scene.name in options.paper_scenes]


# Each method takes an image, and returns its depth and the cost.
def preset(settings, network=backend, **more):
    return lambda image: (boost(image, network, settings, **more), plan(image, network.spec, settings)[0].cost)


def one_pass(long_side):
    """`long_side` is a number, or a function of the picture."""

    def method(image):
        pictures = Pictures(image)
        side = min(long_side(pictures) if callable(long_side) else long_side, MAX_INPUT_SIDE)
        size = pictures.size.scaled(side / max(pictures.size), backend.spec.multiple)
        planned = Plan(Framing(pictures.size, Box(0, 0, *pictures.size)), backend.spec, (Level.whole(size),))
        (depth,) = photo.double_estimate(pictures, [planned], networks_of(backend, load_merger()))
        return depth.values.numpy(), planned.cost

    return method


def r(percent):
    return lambda pictures: search_resolution(contexts_of(pictures, Settings(), False)[0], backend.spec, percent).rx


def double_estimate(percent):
    return preset(Settings(starved_percent=percent, high_view="one pass", budget=0, snap_edges=False))


def bilateral(image):
    depth, cost = preset("single")(image)
    return cv2.bilateralFilter(normalise(depth), 15, 0.05, 5), cost


def show(title, methods, chosen=scenes):
    rows, by_scene = {}, {}
    for name, method in methods.items():
        by_scene[name] = [measure(scene, method) for scene in chosen]
        rows[name] = mean_row(by_scene[name])
    print(f"\n{title} ({', '.join(scene.name for scene in chosen)})\n\n{table(rows)}", flush=True)
    return rows, by_scene


def measure(scene, method):
    depth, cost = method(read_image(scene.image).pixels)
    row = {"cost": cost, **score(scene.disparity(), depth)}
    if (fine := scene.image.with_name("disparity_half.png")).exists():
        row["fine_f1"] = edge_f1(known(read_image(fine).pixels[..., 0]), depth)
    return row | {"overshoot": step_shape(depth)["overshoot"]}


if "presets" in options.only:
    foreign = in_eight_bits(backend)
    methods = {name: preset(name) for name in options.presets}
    if "balanced" in methods:
        methods["balanced, merge network"] = preset("balanced", merger="network")
        methods["balanced, 8-bit foreign node"] = preset("balanced", foreign)
    rows, by_scene = show("Presets", methods)
    errors = {name: np.array([row["fitted_rmse"] for row in each]) for name, each in by_scene.items()}
    print(
        "Scenes whose fitted RMSE is worse than single's:",
        sum((each > errors["single"]).sum() for each in errors.values()),
    )
if "table1" in options.only:
    methods = {"one pass": preset("single"), "bilateral refinement": bilateral, "one pass at R_0": one_pass(r(0))}
    methods["double estimation at R_20"] = double_estimate(20)
    methods |= {"the paper's full plan": preset("paper"), "balanced": preset("balanced")}
    show("Table 1", methods, paper_scenes)
if "table2" in options.only:
    methods = {f"one pass at {side}": one_pass(side) for side in (384, 768, 1152, 1536)}
    methods |= {f"one pass at R_{percent}": one_pass(r(percent)) for percent in (0, 10, 20)}
    methods |= {f"double estimation at R_{percent}": double_estimate(percent) for percent in (0, 10, 20, 30)}
    show("Table 2", methods, paper_scenes)
if options.photos:
    images = {path.stem: read_image(path).pixels for path in sorted(options.photos.iterdir())}
    for merger in ("closed-form", "network"):
        rows = {
            name: harm(boost(image, backend, "single"), boost(image, backend, merger=merger))
            for name, image in images.items()
        }
        print(f"\nHarm of balanced, {merger}\n\n{table(rows | {'mean': mean_row(rows.values())})}")
        print("Median edge_px:", np.median([row["edge_px"] for row in rows.values()]).round(2), flush=True)
