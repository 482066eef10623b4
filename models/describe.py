"""What a model name or path stands for, without building the network."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ..boost_core.errors import DepthBoostError
from ..boost_core.spec import BackendSpec
from .catalogue import HALF, IMAGENET_DEVIATION, IMAGENET_MEAN, MODELS, ZOEDEPTH_PADDING, Model, Triple
from .checkpoint import identify, read_tensors, reading

# Attention's share of a pass in a typical vision transformer; it only affects the cost shown for large inputs.
TYPICAL_ATTENTION_SHARE = 0.1
# The preprocessor's steps that are honoured, or that planning does in its own way.
STEPS = ("do_rescale", "do_normalize", "do_resize", "do_pad", "do_convert_rgb")


def describe(name_or_path: str | Path) -> Model:
    if isinstance(name_or_path, str) and name_or_path in MODELS:
        return MODELS[name_or_path]
    path = Path(name_or_path).expanduser()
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
    resized = processor.get("do_resize", True) and processor.get("size")
    size: Any = resized or encoder.get("image_size") or config.get("image_size") or 384
    # DINOv2's own DPT heads were trained on measured distances.
    metric = family in ("zoedepth", "glpn") or (family, encoder.get("model_type")) == ("dpt", "dinov2")
    metric |= config.get("depth_estimation_type") == "metric"
    spec = BackendSpec(
        min(side for side in size.values() if side) if isinstance(size, dict) else size,
        # DPT's coarsest stage halves the patch grid; Depth Anything resizes its stages to match instead.
        multiple=patch if family == "depth_anything" else 2 * patch,
        kind="metric depth" if metric else "inverse depth",
        attention_share=TYPICAL_ATTENTION_SHARE,
    )
    mean, deviation = _normalisation(family, processor)
    is_zoe = family == "zoedepth"
    padding = ZOEDEPTH_PADDING if is_zoe and processor.get("do_pad") else 0
    return Model(folder.name, spec, megabytes=0, mean=mean, deviation=deviation, batches=not is_zoe, padding=padding)


def _normalisation(family: str, processor: dict[str, Any]) -> tuple[Triple, Triple]:
    """For crops in 0..1, to the same effect as the preprocessor has on eight bits."""
    if unknown := [name for name, on in processor.items() if name.startswith("do_") and on and name not in STEPS]:
        raise DepthBoostError(f"its preprocessor asks for {unknown[0]}, which Depth Boost cannot do")
    usual: Any = {"depth_anything": (IMAGENET_MEAN, IMAGENET_DEVIATION), "glpn": (0, 1)}.get(family, (HALF, HALF))
    given: Any = processor.get("image_mean") or usual[0], processor.get("image_std") or usual[1]
    white = 255 * (processor.get("rescale_factor", 1 / 255) if processor.get("do_rescale", True) else 1)
    mean, deviation = (
        tuple((np.broadcast_to(each, 3) / white).tolist())
        for each in (given if processor.get("do_normalize", True) else (0, 1))
    )
    return mean, deviation
