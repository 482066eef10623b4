"""Prepares the data and trains. Every stored file is named after what it was made from, so none goes stale."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from ..boost_core.ops import Pictures, Size, view
from ..files.atomic import digest, write_atomically
from ..files.images import read_image
from .examples import SCENES_PER_FILE, from_scenes, stored
from .train import train

# Textures are cut from photos at this long side.
TEXTURE_SIDE = 1024


def prepare_and_train(
    photos: Sequence[Path],
    folder: Path,
    scenes: int,
    steps: int,
    seed: int,
    device: torch.device,
) -> Path:
    """Returns the weights' file."""
    names = [digest(photo.read_bytes()) for photo in photos]
    textures = []
    for photo in tqdm(photos, "photos"):
        picture = Pictures(read_image(photo).pixels)[0]
        small = view(picture, Size.of(picture.shape).within(TEXTURE_SIDE))
        textures.append((small[0].permute(1, 2, 0) * 255).round().byte().numpy())
    procedural: list[Tensor] = []
    for number in tqdm(range(-(-scenes // SCENES_PER_FILE)), "scenes"):
        path = folder / f"scenes_{digest(names, seed, number)}.safetensors"
        procedural += stored(path, partial(from_scenes, seed, number, textures))
    state_file = folder / f"state_{digest(names, scenes, steps, seed)}.pt"
    weights = folder / "merge_network.safetensors"
    write_atomically(weights, train(procedural, state_file, steps, seed, device))
    return weights
