"""Reading a single-file checkpoint as plain tensors, and telling from its keys what it is."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from ..boost_core.errors import DepthBoostError

# Tensors that only one network has, and that network's name.
SIGNATURES = {
    "scratch.output_conv.4.weight pretrained.layer1.4.0.conv1.weight": "midas-v2",
    "depth_model.decoder_modules.ffm2.ftb1.conv1.weight": "leres",
    "decoder.ffm2.ftb1.conv1.weight": "sgr",
    "model.model.1.model.3.model.1.weight": "paper-unet",
    "correction.weight": "network",
}
DEPTH_ANYTHING_WIDTHS = {384: "small", 768: "base", 1024: "large"}
# These share every key with Depth Anything V2 but need another forward pass; only the name gives them away.
LOOKALIKES = re.compile(r"metric|hypersim|vkitti|depth_anything_(v1|vit[sbl])", re.IGNORECASE)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turns whatever a format's library raises into one message that names the file."""
    try:
        yield
    except Exception as error:
        refused = isinstance(error, UnpicklingError)
        cause = "it is not a file of plain tensors, so it is refused" if refused else str(error)
        raise DepthBoostError(
            f"Cannot load {path}: {cause.partition(chr(10))[0].rstrip('.') or 'it ends too early'}. "
            "If it is damaged or half-downloaded, delete it and fetch it again."
        ) from error


def read_tensors(path: Path) -> dict[str, Tensor]:
    with reading(path):
        safe = path.suffix.lower() == ".safetensors"
        content = load_file(path) if safe else torch.load(path, map_location="cpu", weights_only=True)
        for wrapper in ("model", "state_dict", "depth_model"):
            content = content.get(wrapper, content)
        return {key.removeprefix("module."): value for key, value in content.items() if isinstance(value, Tensor)}


def identify(tensors: dict[str, Tensor], path: Path) -> str:
    """The name of the model or merger that these tensors belong to."""
    if "depth_head.projects.0.weight" in tensors and "pretrained.cls_token" in tensors:
        if LOOKALIKES.search(path.name):
            raise DepthBoostError(
                f"By its name, {path.name} is Depth Anything V1 or a metric model, which would give wrong depth here. "
                "Use a relative V2 file, or that model's transformers folder."
            )
        if size := DEPTH_ANYTHING_WIDTHS.get(tensors["pretrained.cls_token"].shape[-1]):
            return f"depth-anything-v2-{size}"
    for keys, name in SIGNATURES.items():
        if all(key in tensors for key in keys.split()):
            return name
    raise DepthBoostError(
        f"{path} is not a checkpoint that Depth Boost knows: its {len(tensors)} tensors begin with "
        f"{', '.join(list(tensors)[:3]) or 'nothing'}. "
        "Use Depth Anything V2, MiDaS v2, SGR, LeReS or a transformers folder."
    )


def check_keys(missing: Collection[str], unexpected: Collection[str]) -> None:
    for keys, problem in ((missing, "lacks"), (unexpected, "has no use for")):
        if keys:
            raise DepthBoostError(f"the model {problem} {len(keys)} of its tensors, such as {min(keys)}")


def load_strictly(network: nn.Module, tensors: dict[str, Tensor]) -> None:
    """Older files lack batch norm's step counters, which inference never reads."""
    report = network.load_state_dict(tensors, strict=False, assign=True)
    check_keys([key for key in report.missing_keys if not key.endswith("num_batches_tracked")], report.unexpected_keys)
