"""Every function, command and node at 512 px and at 24 MP, on a tiny network, so that our own time shows."""

import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from itertools import count, pairwise
from pathlib import Path

import cv2
from common import photo, seconds
from scale import lens_depth
from server import Graph, comfyui
from standins import save_tiny_model

import depth_boost as db

SIZES = ((512, 512), (4000, 6000))


def functions(image, model, folder):
    backend, depth = db.load_backend(model), db.depth_from_image(lens_depth(*image.shape[:2]))
    names = (folder / f"saved{number}" for number in count())
    db.save_depth(depth, folder / "depth.png")
    db.save_depth(depth, folder / "depth.exr")
    calls = {
        "load_backend": partial(db.load_backend, model),
        "load_merger": partial(db.load_merger, "network"),
        "plan": partial(db.plan, image, "dpt-large"),
        "boost, boost_maps": partial(db.boost, image, backend),
        "boost on an own base": partial(db.boost, image, backend, base=depth),
        "depth_from_image": partial(db.depth_from_image, depth.values),
        "to_grey": partial(db.to_grey, depth),
        "to_mask": partial(db.to_mask, depth, 0.4, 0.8),
        "to_mask with the photo": partial(db.to_mask, depth, 0.4, 0.8, image=image),
        "to_normals": partial(db.to_normals, depth),
        "edit_depth": partial(db.edit_depth, depth, depth.values > 0.5, image=image),
        "defocus": partial(db.defocus, image, depth.values, 0.9, max(image.shape) / 100),
        "depth_of_field": partial(db.depth_of_field, image, depth),
        "save_depth, PNG": lambda: db.save_depth(depth, next(names).with_suffix(".png")),
        "save_depth, EXR with hard edges": lambda: db.save_depth(
            depth, next(names).with_suffix(".exr"), hard_edges=True
        ),
        "load_depth, PNG": partial(db.load_depth, folder / "depth.png"),
        "load_depth, EXR": partial(db.load_depth, folder / "depth.exr"),
    }
    return {name: seconds(call, warm=image.size < 1e6) for name, call in calls.items()}


def commands(image, model, folder):
    (folder / "set").mkdir()
    cv2.imwrite(str(folder / "photo.jpg"), image[..., ::-1])
    cv2.imwrite(str(folder / "set" / "im0.png"), image[..., ::-1])
    cv2.imwrite(str(folder / "set" / "disp0.pfm"), lens_depth(512, 512 * image.shape[1] // image.shape[0]) + 1)
    lines = {
        "--help": "--help",
        "models": "models",
        "plan": "plan photo.jpg",
        "run": f"run photo.jpg --model {model}",
        "run, already finished": f"run photo.jpg --model {model}",
        "run --stages --preview": f"run photo.jpg --model {model} --stages --preview",
        "export": "export depth.png -o exported.exr",
        "defocus --depth": "defocus photo.jpg --depth depth.png",
        "evaluate": f"evaluate set --model {model}",
    }
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    return {
        f"depth-boost {name}": seconds(partial(run, [sys.executable, "-m", "depth_boost", *line.split()]))
        for name, line in lines.items()
    }


def nodes(image, server):
    graph = Graph(server)
    add, picture = graph.add, graph.give(image[None] / 255)[0]
    backend, context = add("LoadDepthBackend", model="tiny")[0], add("ContextEdges", image=picture)[0]
    resolution = add("ResolutionSearch", context=context, backend=backend)[0]
    base = add("DoubleEstimate", image=picture, backend=backend, resolution=resolution)[0]
    plan = add("SelectPatches", context=context, resolution=resolution, base=base)[0]
    depth, grey = add("MergePatches", image=picture, base=base, plan=plan, backend=backend)
    crops, crop_plan = add("DepthBoostSplitCrops", image=picture, native_size=384)
    estimates = add("TestForeignDepth", image=crops, network="brightness", invert=False)[0]
    ends = [
        add("DepthBoost", image=picture, backend=backend),
        add("DepthBoostMergeCrops", image=picture, crop_plan=crop_plan, estimates=estimates),
        *(add(f"DepthBoost{name}", depth=depth) for name in ("ToImage", "RangeMask", "ToNormals")),
        add("DepthBoostStrength", depth=depth, strength=0.5),
        add("DepthBoostEdit", depth=depth, image=picture, mask=add("DepthBoostRangeMask", depth=depth)[0]),
        add("DepthBoostFromImage", image=grey),
        add("DepthBoostLoadDepth", file=f"{len(image)}/depth.png"),
        add("DepthBoostExampleImage"),
    ]
    add("DepthBoostDepthOfField", image=picture, depth=depth)
    add("DepthBoostSaveDepth", depth=depth)
    for end in ends:
        add("TestEnd", value=end[0])
    starts = []
    server.run(
        graph.nodes,
        lambda event: event["type"] == "executing" and starts.append((event["data"]["node"], time.perf_counter())),
    )
    times = {graph.nodes[key]["class_type"]: end - start for (key, start), (_, end) in pairwise(starts)}
    return {name: times[name] for name in sorted(times) if not name.startswith("Test")}


def run(options):
    with tempfile.TemporaryDirectory() as scratch:
        base, columns = Path(scratch), []
        model = save_tiny_model(base / "models" / "depth_boost" / "tiny")
        (model / "preprocessor_config.json").write_text('{"size": 384}')
        with comfyui(base) as server:
            print(
                "Added to ComfyUI's start:",
                re.search(r"([\d.]+ seconds).*depth-boost", (base / "log.txt").read_text())[1],
            )
            for size in SIZES:
                (folder := base / "input" / str(size[0])).mkdir()
                image = photo(*size, options.photo)
                columns.append(functions(image, model, folder) | commands(image, model, folder) | nodes(image, server))
    print("| Seconds | 512 px | 24 MP |\n|---|---|---|")
    for name in columns[0]:
        print(
            f"| {name} |", " | ".join(f"{column[name]:.2f}" if name in column else "cached" for column in columns), "|"
        )
