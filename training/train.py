"""The training loop: seeded, and resumable to the same result."""

import io
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save
from torch import Tensor
from tqdm import tqdm

from ..boost_core.ops import blur
from ..files.atomic import write_atomically
from ..models.merge_network import MergeNetwork
from ..models.network import choose_dtype
from .examples import MAPS

BATCH = 12
CROP = 112
LEARNING_RATE = 2e-3
WARM_UP_STEPS = 100
SAVE_EVERY = 200
# Depth differences are compared over these distances: sharpness at the first, the order of neighbours at the last.
DISTANCES = (1, 3, 8, 16)
ORDER_WEIGHT = 0.1


def train(scenes: Sequence[Tensor], state_file: Path, steps: int, seed: int, device: torch.device) -> bytes:
    """Returns the weights as a safetensors file's content."""
    torch.manual_seed(seed)
    network = MergeNetwork().to(device)
    optimiser = torch.optim.AdamW(network.parameters(), LEARNING_RATE, (0.9, 0.98), weight_decay=0.01)
    done = 0
    if state_file.exists():
        state = torch.load(state_file, map_location=device, weights_only=True)
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        done = state["done"]
    half = device.type != "mps" and choose_dtype("auto", device) != torch.float32
    bar = tqdm(range(done, steps), "training", steps, initial=done, mininterval=5)
    for step in bar:
        for group in optimiser.param_groups:
            group["lr"] = LEARNING_RATE * min((step + 1) / WARM_UP_STEPS, (1 + math.cos(math.pi * step / steps)) / 2)
        batch = _batch(np.random.default_rng([seed, step]), scenes).to(device)
        base, detail, merged, target = batch[:, :MAPS].split(1, 1)
        with torch.autocast(device.type, torch.bfloat16, enabled=half):
            result = network.correct(base, detail, merged, batch[:, MAPS:])
        error = loss(result, target)
        optimiser.zero_grad()
        error.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        if (step + 1) % SAVE_EVERY == 0 or step + 1 == steps:
            bar.set_postfix(loss_over_closed_form=(error / loss(merged, target)).item())
            content = io.BytesIO()
            torch.save(
                {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "done": step + 1}, content
            )
            write_atomically(state_file, content.getvalue())
    return save({name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()})


def loss(result: Tensor, target: Tensor) -> Tensor:
    """Errors in local differences, weighed so that small steps count as well as large ones."""
    weight = 1 / (0.15 + blur((target - blur(target, 6)).abs(), 6))
    total = 0.5 * (weight * (result - target).abs()).mean()
    for distance in DISTANCES:
        for axis in (2, 3):
            length = result.shape[axis] - distance
            found, true = (
                maps.narrow(axis, distance, length) - maps.narrow(axis, 0, length) for maps in (result, target)
            )
            total = total + (weight.narrow(axis, 0, length) * (found - true).abs()).mean() / math.sqrt(distance)
            if distance >= 8:
                reversed_order = (-found * true.sign() / 0.03 + 1).sigmoid()
                total = total + ORDER_WEIGHT * (reversed_order * (true.abs() > 0.15)).mean()
    return total


def _batch(random: np.random.Generator, scenes: Sequence[Tensor]) -> Tensor:
    crops = []
    for _ in range(BATCH):
        item = scenes[int(random.integers(len(scenes)))]
        top, left = (random.integers(side - CROP + 1) for side in item.shape[1:])
        crop = item[[*range(MAPS), *(MAPS + random.permutation(3))], top : top + CROP, left : left + CROP]
        crops.append(
            crop.flip([axis for axis in (1, 2) if random.random() < 0.5]).rot90(int(random.integers(2)), (1, 2))
        )
    return torch.stack(crops).float()
