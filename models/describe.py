"""What a model name or path stands for, without building the network."""

import json
from pathlib import Path
from typing import Any

from ..boost_core.errors import DepthBoostError
from ..boost_core.spec import BackendSpec
from .catalogue import HALF, IMAGENET_DEVIATION, IMAGENET_MEAN, MODELS, Model
from .checkpoint import identify, read_tensors, reading

# Attention's share of a pass in a typical vision transformer; it only affects the cost shown for large inputs.
TYPICAL_ATTENTION_SHARE = 0.1


def describe(name_or_path: str | Path) -> Model:
    if isinstance(name_or_path, str) and name_or_path in MODELS:
        return MODELS[name_or_path]
    path = Path(name_or_path)
    if path.is_dir():
        with reading(path):
            return _describe_folder(path)
    if path.is_file():
        return model_named(identify(read_tensors(path), path), path)
    raise DepthBoostError(
        f"{str(name_or_path)!r} is neither a model's name nor a file or folder. The names are: {', '.join(MODELS)}."
    )


def model_named(name: str, path: Path) -> Model:
    if name not in MODELS:
        raise DepthBoostError(f"{path} is a merger ({name}), not a depth model. Give it as the merger instead.")
    return MODELS[name]


def _describe_folder(folder: Path) -> Model:
    config = json.loads((folder / "config.json").read_bytes())
    processor_file = folder / "preprocessor_config.json"
    processor = json.loads(processor_file.read_bytes()) if processor_file.exists() else {}
    family, encoder = config["model_type"], config.get("backbone_config") or {}
    patch = encoder.get("patch_size") or config.get("patch_size") or 16
    size: Any = processor.get("size") or encoder.get("image_size") or config.get("image_size") or 384
    metric = family in ("zoedepth", "glpn") or config.get("depth_estimation_type") == "metric"
    spec = BackendSpec(
        min(side for side in size.values() if side) if isinstance(size, dict) else size,
        # DPT's coarsest stage halves the patch grid; Depth Anything resizes its stages to match instead.
        multiple=patch if family == "depth_anything" else 2 * patch,
        kind="metric depth" if metric else "inverse depth",
        attention_share=TYPICAL_ATTENTION_SHARE,
    )
    usual = {"depth_anything": (IMAGENET_MEAN, IMAGENET_DEVIATION), "glpn": ((0, 0, 0), (1, 1, 1))}
    mean, deviation = usual.get(family, (HALF, HALF))
    return Model(
        folder.name,
        spec,
        megabytes=0,
        mean=tuple(processor.get("image_mean", mean)),
        deviation=tuple(processor.get("image_std", deviation)),
        batches=family != "zoedepth",
    )
