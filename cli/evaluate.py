"""`depth-boost evaluate`: scores against ground truth, as a table, JSON and a contact sheet."""

import json
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..boost_core.errors import DepthBoostError
from ..evaluation.datasets import Scene, find_scenes
from ..evaluation.report import contact_sheet, mean_row, table
from ..files.atomic import check_writable, write_atomically, write_new
from ..files.depth.maps import encode_depth
from ..files.formats import DepthFormat
from ..files.photos.images import read_srgb
from .booster import Booster
from .options import depth_from
from .results import Results
from .sources import COMPANION_SUFFIXES, InputFile, numbered, record_of

# The keys of a scores.json of ours, for our own maps and for another tool's.
OUR_SCORES = ({"model", "preset", "budget", "merger", "scenes", "mean"}, {"maps", "scenes", "mean"})


def main(options: Namespace) -> None:
    try:
        from ..evaluation.metrics import score
    except ImportError as error:
        raise DepthBoostError(
            "Evaluation needs scikit-image and OpenCV: install Depth Boost with its `evaluate` extra."
        ) from error
    scenes = find_scenes(options.dataset)
    booster = Booster(options)
    results = Results(options.output, ["_depth.png"])
    check_writable(options.output)
    rows: dict[str, dict[str, float]] = {}
    files = []
    for scene in scenes:
        path = _given_map(scene, options.maps) if options.maps else _boosted_map(scene, booster, results)
        record = record_of(path)
        depth = depth_from(options, path)
        rows[scene.name] = score(scene.disparity(), depth.values.numpy())
        rows[scene.name] |= {key: record[key] for key in ("cost", "seconds") if key in record}
        files.append(path)
    print(table({**rows, "mean of all" if "mean" in rows else "mean": mean_row(rows.values())}))
    method = (
        {"maps": str(options.maps)}
        if options.maps
        else {key: getattr(options, key) for key in ("model", "preset", "budget", "merger")}
    )
    content: dict[str, Any] = {**method, "scenes": rows, "mean": mean_row(rows.values())}
    scores = _save(options.output / "scores.json", json.dumps(content, indent=2).encode(), _holds_our_scores)
    sheet = contact_sheet(scenes, (depth_from(options, path) for path in files))
    picture = _save(options.output / "contact_sheet.png", sheet, lambda path: bool(record_of(path)))
    print(f"{scores.name} and {picture.name} are in {options.output}")


def _save(path: Path, content: bytes, is_ours: Callable[[Path], bool]) -> Path:
    """Over our own earlier report, and beside anyone else's file."""
    names = numbered(path)
    path = next(each for each in names if not each.exists() or is_ours(each))
    if not path.exists():
        return write_new(path, content, names)
    write_atomically(path, content)
    return path


def _holds_our_scores(path: Path) -> bool:
    try:
        return json.loads(path.read_bytes()).keys() in OUR_SCORES
    except OSError, ValueError, AttributeError:
        return False


def _given_map(scene: Scene, folder: Path) -> Path:
    for path in (folder / (scene.name + ending + suffix) for ending in ("_depth", "") for suffix in COMPANION_SUFFIXES):
        if path.is_file():
            return path
    raise DepthBoostError(f"{folder} has no map for {scene.name}. Add {scene.name}_depth.png, or .exr or .tif.")


def _boosted_map(scene: Scene, booster: Booster, results: Results) -> Path:
    """A map left by an earlier run with the same settings is used again."""
    source = InputFile(scene.image, Path(scene.name + scene.image.suffix))
    form = DepthFormat()
    job = results.job(source, booster.identity, form)
    if job.finished:
        return job.paths[0]
    pixels = read_srgb(scene.image)
    start = time.perf_counter()
    depth = booster.boost(pixels, scene.name)
    fields = {**job.marks, **job.kind, "cost": booster.cost, "seconds": time.perf_counter() - start}
    return job.save([encode_depth(depth, form, None, **fields)])[0]
