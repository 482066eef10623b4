"""Our outline network: from a photo and its depth, the two sides of each step and the classifier that tells them apart.

It outputs no depth and no colour of its own. It chooses which nearby depths stand for each side, and weighs a few
votes, each linear in a pixel's colour or depth. So it cannot overshoot, and its classifier applies at any resolution.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from einops import rearrange
from safetensors.torch import load_file
from torch import Tensor, nn

from ..boost_core.ops import cell_means, dilate, inverse_3x3
from ..boost_core.outlines import CELL
from .unet import UNet

# One architecture is trained twice: for strands and the gaps between them, and for whole subjects at a small size.
BUNDLED = Path(__file__).with_name("outline_network.safetensors")
BUNDLED_COARSE = BUNDLED.with_name("coarse_outline_network.safetensors")
# Each step is looked at three ways: (cells pooled, the radius and the sigma in pooled cells).
SCALES = ((2, 1, 0.9), (4, 2, 1.3), (8, 2, 1.6))
# Steps lower than this share of the range are seen as faint instead of being amplified.
HEIGHT_FLOOR = 0.004
# Colours that differ by less than this, squared, cannot be told apart.
COLOUR_NOISE = 2e-4
# A classifier weighs votes by colour (one a scale), by brightness and by depth (at two scales), and a constant.
COLOUR_VOTES, DEPTH_VOTES = len(SCALES) + 1, 2
CLASSIFIER_OUTPUTS = 1 + COLOUR_VOTES + DEPTH_VOTES + 1
SIDE_OUTPUTS = 1 + len(SCALES)
FEATURES = 7 * len(SCALES) + 3 + 2 * CELL**2
# An output of 1 stands for this much in logits, since a sure decision needs about eight.
LOGIT_GAIN = 3
# Before training, the classifier keeps the map as it is, and sides with its depth.
KEEP_LOGIT = -1.5


class Steps(NamedTuple):
    """Each scale's view of the step near each cell. All are (scales, N, C, h, w).

    weights: how well each cell stands for the far and the near side.
    colour_vote, depth_vote: planes of 4 and 2 channels that give -1/2 on the far side and 1/2 on the near.
    """

    weights: Tensor
    colour_vote: Tensor
    depth_vote: Tensor
    features: Tensor


class OutlineNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet(FEATURES, 2 * SIDE_OUTPUTS + 2 * CLASSIFIER_OUTPUTS)

    def forward(self, depth: Tensor, colour: Tensor) -> Tensor:
        """The answer that an OutlineFinder gives."""
        cell_depth, cell_colour = cell_means(depth, CELL), cell_means(colour, CELL)
        steps = _steps(cell_depth, cell_colour)
        brightness_vote, texture = _texture(colour, cell_colour, steps.colour_vote[1])
        outputs = self.unet.run(torch.cat([*steps.features, texture], 1)) * LOGIT_GAIN
        choices, classifiers = outputs.split([2 * SIDE_OUTPUTS, 2 * CLASSIFIER_OUTPUTS], 1)
        votes = [*steps.colour_vote, brightness_vote], steps.depth_vote[:DEPTH_VOTES].unbind()
        return torch.cat([_sides(choices, cell_depth, steps.weights), _classifiers(classifiers, *votes)], 1)


def _steps(depth: Tensor, colour: Tensor) -> Steps:
    signed = torch.cat([-depth, depth], 1)
    extremes = [_enlarged(dilate(F.max_pool2d(signed, pool), radius), pool) for pool, radius, _ in SCALES]
    room = torch.stack(extremes) - signed
    height = room.sum(2, keepdim=True).clamp(min=0)
    nearness = room[:, :, :1] / (height + 1e-6)
    weights = torch.cat([1 - nearness, nearness], 2).clamp(0.03, 1).square().square() * (height.square() + 1e-6)

    moments = torch.cat([torch.ones_like(depth), depth, colour, _products(colour)], 1)
    sums = [
        _gathered(each[:, :, None] * moments[:, None], pool, sigma)
        for each, (pool, _, sigma) in zip(weights, SCALES, strict=True)
    ]
    # The scales' grids are laid end to end, so that one pass serves them all.
    facts = _facts(torch.cat([each.flatten(3) for each in sums], 3)).split([each[0, 0, 0].numel() for each in sums], 2)
    enlarged = [
        _enlarged(each.unflatten(2, grid.shape[3:]), pool)
        for each, grid, (pool, _, _) in zip(facts, sums, SCALES, strict=True)
    ]
    colour_vote, depth_vote, colours, spreads, sizes = torch.stack(enlarged).split([4, 2, 6, 2, 2], 2)
    distances = (colours.unflatten(2, (2, 3)) - colour[:, None]).square().sum(3) + COLOUR_NOISE
    ratios = torch.cat([distances[:, :, :1] / distances[:, :, 1:], distances / spreads], 2)
    by_colour = (colour_vote[:, :, :3] * colour).sum(2, keepdim=True) + colour_vote[:, :, 3:]
    votes = torch.cat([by_colour, depth_vote[:, :, 1:].addcmul(depth_vote[:, :, :1], depth)], 2)
    features = torch.cat([2 * votes.clamp(-1.2, 1.2), sizes, ratios.log() / 2.5], 2)
    return Steps(weights, colour_vote, depth_vote, features)


def _facts(sums: Tensor) -> Tensor:
    """From each side's weighted moments, (N, 2, 11, n): both votes, each side's colour and spread, and two sizes."""
    depths, colours, products = (sums[:, :, 1:] / sums[:, :, :1]).split([1, 3, 6], 2)
    covariances = products - _products(colours, 2)
    spreads = covariances[:, :, 0] + covariances[:, :, 3] + covariances[:, :, 5]
    colour_vote, separation = _discriminant(colours, covariances.sum(1), spreads.sum(1, keepdim=True))
    rise = (depths[:, 1] - depths[:, 0]).clamp(min=0) + HEIGHT_FLOOR
    depth_vote = rise.reciprocal(), depths.sum(1) / (-2 * rise)
    sides = colours.flatten(1, 2), spreads.clamp(min=0) + COLOUR_NOISE
    return torch.cat([*colour_vote, *depth_vote, *sides, rise.log() / 2 + 1, separation], 1)


def _products(colour: Tensor, axis: int = 1) -> Tensor:
    """rr, rg, rb, gg, gb, bb."""
    red, green, blue = colour.split(1, axis)
    return torch.cat([red * colour, green * colour.narrow(axis, 1, 2), blue * blue], axis)


def _discriminant(colours: Tensor, covariance: Tensor, trace: Tensor) -> tuple[tuple[Tensor, Tensor], Tensor]:
    """Fisher's linear discriminant between two mean colours, and from 0 to 1 how well it separates them."""
    rr, rg, rb, gg, gb, bb = covariance.split(1, 1)
    rr, gg, bb = (torch.cat([rr, gg, bb], 1) + COLOUR_NOISE).add(trace.abs(), alpha=0.01).split(1, 1)
    matrices = torch.cat([rr, rg, rb, rg, gg, gb, rb, gb, bb], 1).unflatten(1, (3, 3))
    contrast = colours[:, 1] - colours[:, 0]
    direction = (inverse_3x3(matrices) * contrast[:, None]).sum(2)
    score = _dot(direction, contrast).clamp(min=0)
    normal = direction / (score + 1)
    return (normal, _dot(normal, colours.sum(1)) / -2), score / (score + 4)


def _texture(colour: Tensor, cell_colour: Tensor, colour_vote: Tensor) -> tuple[Tensor, Tensor]:
    """A vote for what is brighter than its surroundings; and the photo's edges and strands, within each cell too."""
    around = _gathered(cell_colour, 1, 1.5)
    detail = cell_colour - around
    per_contrast = (_gathered(_dot(detail, detail), 1, 2) / 3 + COLOUR_NOISE).rsqrt() / 3
    vote = torch.cat([torch.full_like(around, 1 / 3), around.sum(1, keepdim=True) / -3], 1) * per_contrast
    inside = rearrange(colour, "n c (h y) (w x) -> n c (y x) h w", y=CELL, x=CELL) - cell_colour[:, :, None]
    brightness, by_colour = inside.sum(1) * per_contrast, 4 * (inside * colour_vote[:, :3, None]).sum(1)
    return vote, 1.5 * torch.cat([12 * detail, brightness, by_colour], 1).tanh()


def _sides(choices: Tensor, depth: Tensor, weights: Tensor) -> Tensor:
    """The far and the near depth: normalised convolutions, whose samples and scales the network weighs."""
    trust, preference = choices.split([2, 2 * len(SCALES)], 1)
    shares = rearrange(preference, "n (scale side) h w -> scale n side h w", side=2).softmax(0)
    weights = weights * (trust.sigmoid() + 1e-3)
    means = [
        _enlarged(torch.div(*_gathered(each, pool, sigma).chunk(2, 1)), pool)
        for each, (pool, _, sigma) in zip(torch.cat([weights * depth, weights], 2), SCALES, strict=True)
    ]
    return (shares * torch.stack(means)).sum(0)


def _classifiers(outputs: Tensor, colour_votes: Sequence[Tensor], depth_votes: Sequence[Tensor]) -> Tensor:
    """The classifier for a pixel's side, then the one for alpha."""
    gate, constant, colour_weights, depth_weights = outputs.unflatten(1, (2, -1)).split(
        [1, 1, COLOUR_VOTES, DEPTH_VOTES], 2
    )
    by_colour, by_depth = _weighed(colour_votes, colour_weights), _weighed(depth_votes, depth_weights + 1)
    constant = constant + by_colour[:, :, 3:] + by_depth[:, :, 1:]
    return torch.cat([(gate + KEEP_LOGIT).sigmoid(), by_colour[:, :, :3], by_depth[:, :, :1], constant], 2).flatten(
        1, 2
    )


def _weighed(votes: Sequence[Tensor], weights: Tensor) -> Tensor:
    total = votes[0][:, None] * weights[:, :, :1]
    for vote, weight in zip(votes[1:], weights.split(1, 2)[1:], strict=True):
        total.addcmul_(vote[:, None], weight)
    return total


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1, keepdim=True)


def _gathered(values: Tensor, pool: int, sigma: float) -> Tensor:
    """Pooled and blurred. On tiles, two matrix products are the fastest filter, forwards and backwards."""
    down, across = (_gathering(side, pool, sigma, values.device) for side in values.shape[-2:])
    return _times(down, values @ across.T)


def _times(matrix: Tensor, values: Tensor) -> Tensor:
    planes = values.flatten(0, -3)
    return torch.bmm(matrix.expand(len(planes), -1, -1), planes).unflatten(0, values.shape[:-2])


def _enlarged(values: Tensor, pool: int) -> Tensor:
    down, across = (_enlarging(side, pool, values.device) for side in values.shape[-2:])
    return _times(down, values) @ across.T


@cache
@torch.inference_mode(False)
def _gathering(length: int, pool: int, sigma: float, device: torch.device) -> Tensor:
    centres = (torch.arange(length // pool, device=device)[:, None] + 0.5) * pool
    distances = (torch.arange(length, device=device) + 0.5 - centres) / (pool * sigma)
    taps = torch.exp(-distances.square() / 2) * (distances.abs() < 3.5)
    return taps / taps.sum(1, keepdim=True)


@cache
@torch.inference_mode(False)
def _enlarging(length: int, pool: int, device: torch.device) -> Tensor:
    return F.interpolate(torch.eye(length, device=device)[None], scale_factor=pool, mode="linear")[0].T.contiguous()


def find_outlines(depth: Tensor, colour: Tensor, coarse: bool = False) -> Tensor:
    """The OutlineFinder that comes with the pack. It follows its inputs' device."""
    answer: Tensor = _bundled(BUNDLED_COARSE if coarse else BUNDLED, depth.device)(depth, colour)
    return answer


@cache
@torch.inference_mode(False)
def _bundled(path: Path, device: torch.device) -> OutlineNetwork:
    with torch.device("meta"):
        network = OutlineNetwork()
    stored = load_file(path)
    # In one piece, since each copy makes the host wait.
    sent = torch.cat([each.flatten() for each in stored.values()]).to(device)
    parts = zip(stored.items(), sent.split([each.numel() for each in stored.values()]), strict=True)
    network.load_state_dict({name: part.view(each.shape).clone() for (name, each), part in parts}, assign=True)
    return network.requires_grad_(False).to(memory_format=torch.channels_last)
