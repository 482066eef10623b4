"""The training loop of both networks: seeded, and resumable to the same result."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from safetensors.torch import save
from torch import Tensor, nn
from tqdm import tqdm

from ..files.atomic import write_atomically
from .scenes import Layer

WARM_UP_STEPS = 100
# The learning rate falls to nothing over this last share of the steps.
COOLING_SHARE = 0.6
SAVE_EVERY = 200
# Of up to this many random crops, the one with most depth edges is taken.
MAX_TRIES = 4


@dataclass(frozen=True)
class Recipe:
    """All that differs between the networks.

    example: a scene's colour and layers to the (C, h, w) maps that `loss` needs.
    loss: takes the network, and a batch's RGB and maps.
    crop: a training crop's side. halved_share: the share of them that are cut from a scene at half its size.
    distant: which scenes `make_scene` makes for it.
    """

    network: Callable[[], nn.Module]
    example: Callable[[Generator, np.ndarray, Sequence[Layer]], Tensor]
    loss: Callable[[Any, Tensor, Tensor], Tensor]
    optimisers: Callable[[Any], list[torch.optim.Optimizer]]
    batch: int
    crop: int
    halved_share: float = 0
    distant: bool = False


def train(
    recipe: Recipe, examples: Sequence[Tensor], state_file: Path, steps: int, seed: int, device: torch.device
) -> bytes:
    """Each example is RGB and then its maps. Returns the weights as a safetensors file's content."""
    torch.manual_seed(seed)
    network = recipe.network().to(device)
    optimisers, done = recipe.optimisers(network), 0
    parts: list[Any] = [network, *optimisers]
    if state_file.exists():
        done, states = torch.load(state_file, map_location=device, weights_only=True)
        for part, state in zip(parts, states, strict=True):
            part.load_state_dict(state)
    bar, errors = tqdm(range(done, steps), "training", steps, initial=done, mininterval=5, disable=None), []
    for step in bar:
        batch = _batch(np.random.default_rng([seed, step]), recipe, examples).to(device)
        error = recipe.loss(network, batch[:, :3], batch[:, 3:])
        network.zero_grad()
        error.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        pace = min(1, (step + 1) / WARM_UP_STEPS, (1 - step / steps) / COOLING_SHARE)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = pace * optimiser.defaults["lr"]
            optimiser.step()
        errors.append(error.detach())
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            bar.set_postfix(loss=torch.stack(errors[-SAVE_EVERY:]).mean().item())
            torch.save((step + 1, [part.state_dict() for part in parts]), content := io.BytesIO())
            write_atomically(state_file, content.getvalue())
    return save({name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()})


def _batch(random: Generator, recipe: Recipe, examples: Sequence[Tensor]) -> Tensor:
    crops = []
    for _ in range(recipe.batch):
        item = examples[int(random.integers(len(examples)))]
        if random.random() < recipe.halved_share:
            item = F.avg_pool2d(item.float(), 2)
        tries = random.integers(1, MAX_TRIES + 1)
        corners = random.integers(item.shape[1] - recipe.crop + 1, size=(tries, 2))
        places = (item[:, top : top + recipe.crop, left : left + recipe.crop] for top, left in corners)
        crop = max(places, key=lambda place: place[3, ::4, ::4].float().diff(2).abs().sum().item()).float()
        crop = torch.cat([crop[random.permutation(3).tolist()], crop[3:]])
        mirrored = crop.flip([axis for axis in (1, 2) if random.random() < 0.5])
        crops.append(mirrored.rot90(int(random.integers(2)), (1, 2)))
    return torch.stack(crops)
