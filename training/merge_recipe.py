"""What the merge network learns from."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from ..boost_core.merging import PatchBatch, match
from ..boost_core.ops import blur, mean, spread
from ..models.devices import choose_dtype
from ..models.merge_network import MergeNetwork
from .faults import imitate
from .noise import soften, spanning
from .scenes import Layer, compose
from .train import Recipe

# A procedural scene stands for a crop of an image with this short side.
IMAGE_SIDE = 1000
# Targets are as soft as a good estimate, in pixels, since sharpening is not the merge's job.
TARGET_SOFTNESS = 1.1
# Depth differences are compared over these distances: sharpness at the first, the order of neighbours at the last.
DISTANCES = (1, 3, 8, 16)
ORDER_WEIGHT = 0.1


def example(random: Generator, colour: np.ndarray, layers: Sequence[Layer]) -> Tensor:
    """The closed form's base, detail and result, and the target."""
    base = imitate(random, colour, layers, spanning(random, 1.3, 2.6), crop=False)
    detail = imitate(random, colour, layers, 1, crop=True)
    maps = torch.from_numpy(np.stack([base, detail, soften(compose(layers), TARGET_SOFTNESS)])).float()[:, None, None]
    rgb = torch.from_numpy(colour).permute(2, 0, 1)[None]
    matched = match(PatchBatch(maps[0], maps[1], rgb, random.uniform(0.2, 0.4), IMAGE_SIDE))
    target = (maps[2] - mean(maps[0])) / spread(maps[0])
    # The broad shape is the closed form's business; the network is asked only for what lies within its sight.
    target = target - blur(target - matched.merged, 32)
    return torch.cat([matched.base, matched.detail, matched.merged, target], 1)[0].clamp(-50, 50)


def loss(network: MergeNetwork, colour: Tensor, maps: Tensor) -> Tensor:
    base, detail, merged, target = maps.split(1, 1)
    half = maps.device.type != "mps" and choose_dtype("auto", maps.device) != torch.float32
    with torch.autocast(maps.device.type, torch.bfloat16, enabled=half):
        result = network.correct(base, detail, merged, colour)
    return _error(result, target)


def _error(result: Tensor, target: Tensor) -> Tensor:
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


def optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    return [torch.optim.AdamW(network.parameters(), 2e-3, (0.9, 0.98), weight_decay=0.01)]


RECIPE = Recipe(MergeNetwork, example, loss, optimisers, batch=12, crop=112)
