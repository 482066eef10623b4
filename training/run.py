"""Prepares the data and trains. Every stored file is named after what it was made from, so none goes stale."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load, save
from torch import Tensor
from tqdm import tqdm

from ..boost_core.ops import Pictures, view
from ..files.atomic import digest, write_atomically
from ..files.photos.images import read_image
from . import merge_recipe, outline_recipe
from .scenes import make_scene
from .train import Recipe, train

RECIPES = {
    "merge": merge_recipe.RECIPE,
    "outline": outline_recipe.RECIPE,
    "coarse-outline": outline_recipe.COARSE_RECIPE,
}
# Textures are cut from photos at this long side.
TEXTURE_SIDE = 1024
SCENES_PER_FILE = 100


def prepare_and_train(
    name: str, photos: Sequence[Path], folder: Path, scenes: int, steps: int, seed: int, device: torch.device
) -> Path:
    """Returns the weights' file."""
    source = name, [digest(photo.read_bytes()) for photo in photos], seed
    textures = [_texture(photo) for photo in tqdm(photos, "photos", disable=None)]

    def stored(first: int) -> Tensor:
        numbers = range(first, min(scenes, first + SCENES_PER_FILE))
        path = folder / f"scenes_{digest(source, numbers)}.safetensors"
        if not path.exists():
            made = [make_example(RECIPES[name], textures, seed, number) for number in numbers]
            write_atomically(path, save({"examples": torch.stack(made)}))
        return load(path.read_bytes())["examples"]

    firsts = range(0, scenes, SCENES_PER_FILE)
    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        examples = [
            example for each in tqdm(pool.map(stored, firsts), "scenes", len(firsts), disable=None) for example in each
        ]
    state_file, weights = (
        folder / f"state_{digest(source, scenes, steps)}.pt",
        folder / f"{name.replace('-', '_')}_network.safetensors",
    )
    write_atomically(weights, train(RECIPES[name], examples, state_file, steps, seed, device))
    return weights


def make_example(recipe: Recipe, textures: Sequence[np.ndarray], seed: int, number: int) -> Tensor:
    random = np.random.default_rng([seed, number])
    colour, layers = make_scene(random, textures, recipe.distant)
    return torch.cat([torch.from_numpy(colour).permute(2, 0, 1), recipe.example(random, colour, layers)]).half()


def _texture(photo: Path) -> np.ndarray:
    pictures = Pictures(read_image(photo).pixels)
    small = view(pictures[0], pictures.size.within(TEXTURE_SIDE))
    return (small[0].permute(1, 2, 0) * 255).round().byte().contiguous().numpy()
