"""Our outline network: from a photo and its depth, the two sides of each step and the rule that tells them apart.

It outputs no depth and no colour of its own. It chooses which nearby depths stand for each side, and weighs a few
votes, each linear in a pixel's colour or depth. So it cannot overshoot, and its rule applies at any resolution.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from einops import rearrange
from safetensors.torch import load_file
from torch import Tensor, nn

from ..boost_core.ops import dilate
from ..boost_core.outlines import CELL
from .unet import UNet

BUNDLED = Path(__file__).with_name("outline_network.safetensors")
# Each step is looked at three ways: (cells pooled, the radius and the sigma in pooled cells).
SCALES = ((2, 1, 0.9), (4, 2, 1.3), (8, 2, 1.6))
# Steps lower than this share of the range are seen as faint instead of being amplified.
HEIGHT_FLOOR = 0.004
# Colours that differ by less than this, squared, cannot be told apart.
COLOUR_NOISE = 2e-4
# The rule weighs a vote by colour for each scale and one by brightness, votes by depth for two scales, and a constant.
COLOUR_VOTES, DEPTH_VOTES = len(SCALES) + 1, 2
RULE_OUTPUTS = 1 + COLOUR_VOTES + DEPTH_VOTES + 1
SIDE_OUTPUTS = 1 + len(SCALES)
FEATURES = 7 * len(SCALES) + 3 + 2 * CELL**2
# An output of 1 stands for this much in logits, since a sure decision needs about eight.
LOGIT_GAIN = 3
# Before training, the rule keeps the map as it is, and sides with its depth.
KEEP_LOGIT = -1.5


class Step(NamedTuple):
    """One scale's view of the step near each cell.

    weights: (N, 2, h, w), how well each cell stands for the far and the near side.
    colour_vote, depth_vote: (N, 4, h, w) and (N, 2, h, w), planes that give -1/2 on the far side and 1/2 on the near.
    """

    weights: Tensor
    colour_vote: Tensor
    depth_vote: Tensor
    features: Tensor


class OutlineNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet(FEATURES, 2 * SIDE_OUTPUTS + 2 * RULE_OUTPUTS)

    def forward(self, depth: Tensor, colour: Tensor) -> Tensor:
        """An OutlineFinder."""
        cell_depth, cell_colour = F.avg_pool2d(depth, CELL), F.avg_pool2d(colour, CELL)
        steps = [_step(cell_depth, cell_colour, *scale) for scale in SCALES]
        brightness_vote, texture = _texture(colour, cell_colour, steps[1].colour_vote)
        outputs = self.unet.run(torch.cat([*(step.features for step in steps), texture], 1)) * LOGIT_GAIN
        choices, hard, soft = outputs.split([2 * SIDE_OUTPUTS, RULE_OUTPUTS, RULE_OUTPUTS], 1)
        colour_votes = [*(step.colour_vote for step in steps), brightness_vote]
        depth_votes = [step.depth_vote for step in steps[:DEPTH_VOTES]]
        rules = [_rule(each, colour_votes, depth_votes) for each in (hard, soft)]
        return torch.cat([_sides(choices, cell_depth, steps), *rules], 1)


def _step(depth: Tensor, colour: Tensor, pool: int, radius: int, sigma: float) -> Step:
    extremes = dilate(F.max_pool2d(torch.cat([-depth, depth], 1), pool), radius)
    below, above = _enlarged(extremes, pool).split(1, 1)
    height = (below + above).clamp(min=0)
    nearness = (depth + below) / (height + 1e-6)
    purity = torch.cat([1 - nearness, nearness], 1).clamp(0.03, 1).square().square()
    weights = purity * (height.square() + 1e-6)

    moments = torch.cat([torch.ones_like(depth), depth, colour, _products(colour)], 1)
    sums = _gathered(rearrange(weights[:, :, None] * moments[:, None], "n side c h w -> n (side c) h w"), pool, sigma)
    far, near = (each[:, 1:] / each[:, :1] for each in sums.chunk(2, 1))
    (far_depth, far_colour, _), (near_depth, near_colour, _) = (each.split([1, 3, 6], 1) for each in (far, near))
    far_covariance, near_covariance = _covariance(far[:, 1:]), _covariance(near[:, 1:])
    colour_vote, separation = _discriminant(far_colour, near_colour, far_covariance + near_covariance)
    rise = (near_depth - far_depth).clamp(min=0) + HEIGHT_FLOOR
    depth_vote = torch.cat([torch.ones_like(rise), -(far_depth + near_depth) / 2], 1) / rise
    spreads = [_trace(each).clamp(min=0) for each in (far_covariance, near_covariance)]

    parts = [colour_vote, depth_vote, far_colour, near_colour, *spreads, rise.log() / 2 + 1, separation]
    colour_vote, depth_vote, far_colour, near_colour, far_spread, near_spread, facts = _enlarged(
        torch.cat(parts, 1), pool
    ).split([4, 2, 3, 3, 1, 1, 2], 1)
    far_distance, near_distance = (
        (colour - each).square().sum(1, keepdim=True) + COLOUR_NOISE for each in (far_colour, near_colour)
    )
    ratios = [far_distance / near_distance, far_distance / (far_spread + COLOUR_NOISE)]
    ratios.append(near_distance / (near_spread + COLOUR_NOISE))
    votes = torch.cat([_cast(colour_vote, colour), _cast(depth_vote, depth)], 1)
    features = torch.cat([2 * votes.clamp(-1.2, 1.2), facts, torch.cat(ratios, 1).log() / 2.5], 1)
    return Step(weights, colour_vote, depth_vote, features)


def _products(colour: Tensor) -> Tensor:
    red, green, blue = colour.split(1, 1)
    return torch.cat([red * colour, green * colour[:, 1:], blue * blue], 1)


def _trace(covariance: Tensor) -> Tensor:
    rr, _, _, gg, _, bb = covariance.split(1, 1)
    return rr + gg + bb


def _covariance(moments: Tensor) -> Tensor:
    """From the means of (r, g, b, rr, rg, rb, gg, gb, bb), the last six entries' central moments."""
    return moments[:, 3:] - _products(moments[:, :3])


def _discriminant(far: Tensor, near: Tensor, covariance: Tensor) -> tuple[Tensor, Tensor]:
    """Fisher's linear discriminant between two mean colours, and from 0 to 1 how well it separates them."""
    rr, rg, rb, gg, gb, bb = covariance.split(1, 1)
    floor = COLOUR_NOISE + 0.01 * _trace(covariance).abs()
    rows = torch.cat([rr + floor, rg, rb, rg, gg + floor, gb, rb, gb, bb + floor], 1).split(3, 1)
    # Cramer's rule, since MPS has no solver.
    cofactors = [_cross(rows[index - 2], rows[index - 1]) for index in range(3)]
    contrast = near - far
    direction = torch.cat([_dot(each, contrast) for each in cofactors], 1) / _dot(rows[0], cofactors[0])
    score = _dot(direction, contrast).clamp(min=0)
    normal = direction / (score + 1)
    return torch.cat([normal, -_dot(normal, far + near) / 2], 1), score / (score + 4)


def _texture(colour: Tensor, cell_colour: Tensor, colour_vote: Tensor) -> tuple[Tensor, Tensor]:
    """A vote for what is brighter than its surroundings; and the photo's edges and strands, within each cell too."""
    around = _gathered(cell_colour, 1, 1.5)
    detail = cell_colour - around
    contrast = (_gathered(detail.square().mean(1, keepdim=True), 1, 2) + COLOUR_NOISE).sqrt()
    vote = torch.cat([torch.full_like(around, 1 / 3), -around.mean(1, keepdim=True)], 1) / (3 * contrast)
    inside = rearrange(colour, "n c (h y) (w x) -> n c (y x) h w", y=CELL, x=CELL) - cell_colour[:, :, None]
    brightness, by_colour = inside.mean(1) / contrast, 4 * (inside * colour_vote[:, :3, None]).sum(1)
    return vote, 1.5 * torch.cat([12 * detail, brightness, by_colour], 1).tanh()


def _sides(choices: Tensor, depth: Tensor, steps: list[Step]) -> Tensor:
    """The far and the near depth: normalised convolutions, whose samples and scales the network weighs."""
    trust, preference = choices.split([2, 2 * len(SCALES)], 1)
    trust = trust.sigmoid() + 1e-3
    shares = rearrange(preference, "n (scale side) h w -> n scale side h w", side=2).softmax(1)
    sides = torch.zeros_like(trust)
    for step, share, (pool, _, sigma) in zip(steps, shares.unbind(1), SCALES, strict=True):
        weights = step.weights * trust
        total, weight = _gathered(torch.cat([weights * depth, weights], 1), pool, sigma).chunk(2, 1)
        sides = sides + share * _enlarged(total / weight, pool)
    return sides


def _rule(outputs: Tensor, colour_votes: list[Tensor], depth_votes: list[Tensor]) -> Tensor:
    gate, constant, *weights = outputs.split(1, 1)
    by_colour = sum(weight * vote for weight, vote in zip(weights, colour_votes, strict=False))
    by_depth = sum((1 + weight) * vote for weight, vote in zip(weights[COLOUR_VOTES:], depth_votes, strict=True))
    assert isinstance(by_colour, Tensor) and isinstance(by_depth, Tensor)
    constant = constant + by_colour[:, 3:] + by_depth[:, 1:]
    return torch.cat([(gate + KEEP_LOGIT).sigmoid(), by_colour[:, :3], by_depth[:, :1], constant], 1)


def _cast(plane: Tensor, values: Tensor) -> Tensor:
    return _dot(plane[:, :-1], values) + plane[:, -1:]


def _dot(first: Tensor, second: Tensor) -> Tensor:
    return (first * second).sum(1, keepdim=True)


def _cross(first: Tensor, second: Tensor) -> Tensor:
    return (first * second.roll(-1, 1) - first.roll(-1, 1) * second).roll(-1, 1)


def _gathered(values: Tensor, pool: int, sigma: float) -> Tensor:
    """Pooled and blurred. On tiles, two matrix products are the fastest filter, forwards and backwards."""
    down, across = (_gathering(side, pool, sigma, values.device) for side in values.shape[2:])
    return down @ (values @ across.T)


def _enlarged(values: Tensor, pool: int) -> Tensor:
    down, across = (_enlarging(side, pool, values.device) for side in values.shape[2:])
    return (down @ values) @ across.T


@cache
@torch.inference_mode(False)
def _gathering(length: int, pool: int, sigma: float, device: torch.device) -> Tensor:
    centres = (torch.arange(length // pool)[:, None] + 0.5) * pool
    distances = (torch.arange(length) + 0.5 - centres) / (pool * sigma)
    taps = torch.exp(-distances.square() / 2) * (distances.abs() < 3.5)
    return (taps / taps.sum(1, keepdim=True)).to(device)


@cache
@torch.inference_mode(False)
def _enlarging(length: int, pool: int, device: torch.device) -> Tensor:
    return F.interpolate(torch.eye(length)[None], scale_factor=pool, mode="linear")[0].T.contiguous().to(device)


def find_outlines(depth: Tensor, colour: Tensor) -> Tensor:
    """The OutlineFinder that comes with the pack. It follows its inputs' device."""
    answer: Tensor = _bundled(depth.device)(depth, colour)
    return answer


@cache
@torch.inference_mode(False)
def _bundled(device: torch.device) -> OutlineNetwork:
    with torch.device("meta"):
        network = OutlineNetwork()
    network.load_state_dict(load_file(BUNDLED), assign=True)
    return network.requires_grad_(False).to(device).to(memory_format=torch.channels_last)
