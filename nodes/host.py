"""Every call into ComfyUI, so that a new version of its API changes one file."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import comfy.model_management as memory
import folder_paths
import torch
from comfy.cli_args import args
from comfy.model_patcher import ModelPatcher
from comfy.utils import ProgressBar
from comfy_api.latest import ComfyExtension, io, ui
from PIL import Image
from server import PromptServer
from torch import Tensor

from ..boost_core.backend import Backend
from ..boost_core.errors import DepthBoostError
from ..boost_core.ops import Size
from ..boost_core.outputs import show_raw
from ..boost_core.planning import ImagePlan, cost_in_words
from ..boost_core.spec import Kind
from ..files.atomic import cannot_write
from ..models.network import Network

__all__ = ["ComfyExtension", "io", "ui"]

FOLDER = "depth_boost"
LIVE_PREVIEW_SIDE = 256
# The host frees room for this many crops; more are sent if more is free.
RESERVED_CROPS = 4
# Bytes on the device for each image pixel: the picture, and a few float maps at full size.
BYTES_PER_PIXEL = 24

folder_paths.add_model_folder_path(FOLDER, os.path.join(folder_paths.models_dir, FOLDER), is_default=True)


def own_folders() -> list[Path]:
    """`models/depth_boost`, and its namesakes from extra_model_paths.yaml."""
    return [Path(folder) for folder in folder_paths.get_folder_paths(FOLDER)]


def model_folders() -> list[Path]:
    """Ours, then those where other packs keep the same files."""
    kijai = [Path(folder_paths.models_dir) / "depthanything"]
    kijai += map(Path, folder_paths.folder_names_and_paths.get("depthanything", [[]])[0])
    aux = [
        Path(folder) / "comfyui_controlnet_aux" / "ckpts" for folder in folder_paths.get_folder_paths("custom_nodes")
    ]
    return own_folders() + kijai + aux


def device() -> torch.device:
    return torch.device(memory.get_torch_device())


def prefers_float32() -> bool:
    """The host knows which cards misbehave in half precision, and whether the user has forbidden it."""
    return bool(args.force_fp32 or (device().type != "cpu" and not memory.should_use_fp16(device())))


@dataclass(frozen=True)
class HostedBackend:
    """A network that the host's memory manager moves to the device when it is needed, and off it when it is not."""

    network: Network
    patcher: Any

    @classmethod
    def of(cls, network: Network) -> "HostedBackend":
        return cls(network, ModelPatcher(network, device(), memory.unet_offload_device()))

    def ready(self, image: Size) -> Backend:
        needed = RESERVED_CROPS * self.network.bytes_per_crop + BYTES_PER_PIXEL * image.area
        memory.load_models_gpu([self.patcher], memory_required=needed, force_full_load=True)
        # With --novram the host moves only its own kind of layer, which ours are not.
        return self.network.to(self.network.home).backend()


def make_room(image: Size, bytes_per_pixel: int = BYTES_PER_PIXEL) -> None:
    """Lets the host unload models before work on the device that needs no network."""
    if device().type != "cpu":
        memory.free_memory(bytes_per_pixel * image.area, device())


def check_cancelled() -> None:
    memory.throw_exception_if_processing_interrupted()


def progress(kind: Kind) -> Callable[[int, int, Tensor], None]:
    bar = ProgressBar(0)

    def advance(done: int, total: int, raw: Tensor) -> None:
        check_cancelled()
        picture = show_raw(raw, kind, Size.of(raw.shape).within(LIVE_PREVIEW_SIDE))
        preview = ("JPEG", Image.fromarray((picture * 255).byte().numpy()), LIVE_PREVIEW_SIDE)
        bar.update_absolute(done, total, preview)

    return advance


def show_text(node: Any, text: str) -> None:
    PromptServer.instance.send_progress_text(text, node.hidden.unique_id)


def show_cost(node: Any, plans: Sequence[ImagePlan]) -> None:
    show_text(node, cost_in_words([plan.whole for plan in plans]))


def workflow_text(node: Any) -> dict[str, str]:
    """What a PNG needs for the canvas to restore its graph."""
    if args.disable_metadata:
        return {}
    parts = {"prompt": node.hidden.prompt, **(node.hidden.extra_pnginfo or {})}
    return {key: json.dumps(value) for key, value in parts.items() if value is not None}


def input_files() -> list[Path]:
    return sorted(path for path in Path(folder_paths.get_input_directory()).iterdir() if path.is_file())


def input_path(name: str) -> Path:
    """The host refuses any name that leads out of its folders."""
    name = name.replace("\\", "/")
    if not folder_paths.exists_annotated_filepath(name):
        raise DepthBoostError(f"{name!r} is not in ComfyUI's input folder. Upload the file, or choose another.")
    return Path(folder_paths.get_annotated_filepath(name))


def output_paths(prefix: str, suffix: str, size: Size) -> Iterator[Path]:
    """Names that are not taken, numbered as the host numbers its own."""
    root, prefix = folder_paths.get_output_directory(), prefix.replace("\\", "/")
    if not folder_paths.is_within_directory(root, os.path.join(root, prefix + "_")):
        raise DepthBoostError(
            f"The prefix {prefix!r} leads out of ComfyUI's output folder. Use a name such as depth/map."
        )
    try:
        folder, name, first, *_ = folder_paths.get_save_image_path(prefix, root, size.width, size.height)
    except OSError as error:
        raise cannot_write(Path(root, prefix), error) from error
    paths = (Path(folder, f"{name}_{number:05}_{suffix}") for number in count(first))
    return (path for path in paths if not path.exists())


def saved(paths: list[Path]) -> list[Any]:
    root = folder_paths.get_output_directory()
    folders = (Path(os.path.relpath(path.parent, root)).as_posix().removesuffix(".") for path in paths)
    return [
        ui.SavedResult(path.name, folder, io.FolderType.output) for path, folder in zip(paths, folders, strict=True)
    ]
