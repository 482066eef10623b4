"""From a merger's name or file to the merger."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from ..boost_core.errors import DepthBoostError
from ..boost_core.merging import Merger, PatchBatch, merge_closed_form
from .catalogue import DEFAULT_MERGER, MERGERS, PAPER_MERGER_FILE, PAPER_MERGER_LICENCE, PAPER_MERGER_PUBLISHER
from .checkpoint import identify, load_strictly, read_tensors, reading
from .locate import find_file, search_folders
from .merge_network import MergeNetwork
from .paper_unet import PaperUNet, renamed

BUNDLED = Path(__file__).with_name("merge_network.safetensors")


def load_merger(merger: str | Path = DEFAULT_MERGER, folders: Sequence[str | Path] = ()) -> Merger:
    """By name, or from the paper's weights or those of `depth-boost train`. It follows its inputs' device."""
    if merger == "closed-form":
        return merge_closed_form
    path = _locate(merger, search_folders(folders))
    tensors = read_tensors(path)
    name = identify(tensors, path)
    if name not in MERGERS:
        raise DepthBoostError(f"{path} is a depth model ({name}), not a merger. Give it as the model instead.")
    network = MergeNetwork() if name == "network" else PaperUNet()
    with reading(path):
        load_strictly(network, tensors if name == "network" else renamed(tensors))
    network.float().eval().requires_grad_(False)

    def run(patches: PatchBatch) -> Tensor:
        if next(network.parameters()).device != patches.base.device:
            network.to(patches.base.device)
        with torch.no_grad():
            merged: Tensor = network(patches)
        return merged

    return run


def _locate(merger: str | Path, folders: Sequence[Path]) -> Path:
    if merger == "network":
        return BUNDLED
    if merger == "paper-unet":
        if path := find_file([PAPER_MERGER_FILE], folders):
            return path
        raise DepthBoostError(
            f"The paper's merge weights are for {PAPER_MERGER_LICENCE} and are never downloaded. "
            f"Get {PAPER_MERGER_FILE} from {PAPER_MERGER_PUBLISHER}, and put it in {folders[0]}; "
            "or choose another merger."
        )
    path = Path(merger).expanduser()
    if not path.is_file():
        raise DepthBoostError(f"{str(merger)!r} is neither a file nor one of the mergers: {', '.join(MERGERS)}.")
    return path
