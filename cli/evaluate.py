"""`depth-boost evaluate`: scores against ground truth, as a table, JSON and a contact sheet."""

import json
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..api.boosting import plan
from ..boost_core.errors import DepthBoostError
from ..evaluation.datasets import Scene, find_scenes
from ..evaluation.report import contact_sheet, mean_row, table
from ..files.atomic import check_writable, write_atomically
from ..files.depth_files import encode_depth, load_depth
from ..files.formats import DepthFormat
from ..files.images import read_image
from .options import Booster
from .sources import InputFile, Names, record_of

MAP_SUFFIXES = (".png", ".exr", ".tif", ".tiff", ".jpg")


def main(options: Namespace) -> None:
    try:
        from ..evaluation.metrics import score
    except ImportError as error:
        raise DepthBoostError(
            "Evaluation needs scikit-image: install Depth Boost with its `evaluate` extra."
        ) from error
    scenes, booster, names = find_scenes(options.dataset), Booster(options), Names(options.output, ["_depth.png"])
    check_writable(options.output)
    rows: dict[str, dict[str, float]] = {}
    files = []
    for scene in scenes:
        path = _given_map(scene, options.maps) if options.maps else _boosted_map(scene, booster, names)
        record, depth = record_of(path), load_depth(path, options.kind, options.polarity)
        rows[scene.name] = score(scene.disparity(), depth.values.numpy())
        rows[scene.name] |= {key: record[key] for key in ("cost", "seconds") if key in record}
        files.append(path)
    print(table({**rows, "mean": mean_row(rows.values())}))
    method = (
        {"maps": str(options.maps)}
        if options.maps
        else {key: getattr(options, key) for key in ("model", "preset", "budget", "merger")}
    )
    content: dict[str, Any] = {**method, "scenes": rows, "mean": mean_row(rows.values())}
    write_atomically(options.output / "scores.json", json.dumps(content, indent=2).encode())
    maps = (load_depth(path, options.kind, options.polarity) for path in files)
    write_atomically(options.output / "contact_sheet.png", contact_sheet(scenes, maps))
    print(f"scores.json and contact_sheet.png are in {options.output}")


def _given_map(scene: Scene, folder: Path) -> Path:
    for path in (folder / (scene.name + ending + suffix) for ending in ("_depth", "") for suffix in MAP_SUFFIXES):
        if path.is_file():
            return path
    raise DepthBoostError(f"{folder} has no map for {scene.name}. Add {scene.name}_depth.png, or .exr or .tif.")


def _boosted_map(scene: Scene, booster: Booster, names: Names) -> Path:
    """A map left by an earlier run with the same settings is used again."""
    (path,), marks = names.claim(InputFile(scene.image, Path(scene.name + scene.image.suffix)))
    record = record_of(path)
    if (record.get("content"), record.get("settings")) != (marks["content"], booster.identity):
        pixels = read_image(scene.image).pixels
        cost = plan(pixels, booster.networks[1].spec, booster.settings)[0].cost
        start = time.perf_counter()
        depth = booster.boost(pixels, scene.name)
        fields = {**marks, "settings": booster.identity, "cost": cost, "seconds": time.perf_counter() - start}
        write_atomically(path, encode_depth(depth, DepthFormat(), None, **fields))
    return path
