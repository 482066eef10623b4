"""What the outline network learns from."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from numpy.random import Generator
from torch import Tensor

from ..boost_core.ops import Size, dilate, resize, smoothstep
from ..boost_core.outlines import ALPHA_CLASSIFIER, SIDE_CLASSIFIER, Sides, classifier_of, coarsely_snapped
from ..models.outline_network import OutlineNetwork
from .faults import is_left_alone, merged_outline
from .muon import Muon
from .noise import soften, spanning
from .scenes import Layer, compose
from .train import Recipe

# A pixel passes from the far side to the near one over this range of alpha.
SIDE_ALPHAS = (0.25, 0.75)
# Alpha is taught this many pixels around an outline, and wherever the map is on the wrong side of it.
BAND = 4
# Errors count as a share of the nearest step's height. Away from steps this stands in, so surfaces must stay.
LEAST_HEIGHT = 0.04
# This share of a batch is first snapped at a coarser scale, as it would in use.
CASCADED_SHARE = 0.5
# The weights of the soft mix beside the hard one, and of each part's own error.
SOFT_WEIGHT, PART_WEIGHT = 0.5, 0.15
# A map that is off by this share of the step needs the network's classifier.
WRONG = (0.03, 0.15)


def example(random: Generator, colour: np.ndarray, layers: Sequence[Layer]) -> Tensor:
    """The map; its hard and its soft target; and around outlines, alpha, its weight and the step's height."""
    seen = [layers[0], *(Layer(merged_outline(random, layer), layer.depth) for layer in layers[1:])]
    hard = [
        drawn if is_left_alone(layer) else layer._replace(mask=_side(layer.mask))
        for layer, drawn in zip(layers, seen, strict=True)
    ]
    alpha, weight, height = np.zeros((3, *colour.shape[:2]), np.float32)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * BAND + 1,) * 2)
    for index, layer in enumerate(layers[1:], 1):
        unsure = (np.abs(seen[index].mask - layer.mask) > 0.05) | (np.abs(layer.mask - 0.5) < 0.47)
        band, showing = cv2.dilate(unsure.astype(np.uint8), disc) > 0, layer.mask < 0.97
        alpha = np.where(band, layer.mask, alpha)
        # Where two outlines meet, it is not clear which is meant.
        weight = np.where(band, 1 - 0.8 * weight * showing, weight * showing)
        height = np.maximum(height * showing, band * np.abs(layer.depth - compose(hard[:index])))
    softness = spanning(random, 1.2, 3) if random.random() < 0.35 else spanning(random, 0.3, 1.2)
    depth = soften(compose(seen), softness)
    maps = np.stack([depth, compose(hard), compose(layers)])
    return torch.from_numpy(np.concatenate([maps - depth.mean(), [alpha, weight, soften(height, 1.5)]]))


def _side[Values: (np.ndarray, Tensor)](alpha: Values) -> Values:
    return ((alpha - SIDE_ALPHAS[0]) / (SIDE_ALPHAS[1] - SIDE_ALPHAS[0])).clip(0, 1)


def loss(network: OutlineNetwork, colour: Tensor, maps: Tensor) -> Tensor:
    depth, hard, soft, alpha, weight, height = maps.split(1, 1)
    count = round(CASCADED_SHARE * len(depth))
    with torch.no_grad():
        small, small_colour = F.avg_pool2d(depth[:count], 2), F.avg_pool2d(colour[:count], 2)
        classifier = classifier_of(network(small, small_colour), SIDE_CLASSIFIER)
        depth = torch.cat([coarsely_snapped(depth[:count], small, small_colour, classifier), depth[count:]])
    answer, unit = resize(network(depth, colour), Size.of(depth.shape)), height.clamp(min=LEAST_HEIGHT)
    total = depth.new_zeros(())
    for channels, target, share, importance in (
        (SIDE_CLASSIFIER, hard, _side(alpha), 1),
        (ALPHA_CLASSIFIER, soft, alpha, SOFT_WEIGHT),
    ):
        sides = Sides.of(classifier_of(answer, channels), depth, colour)
        error = (sides.mixed(depth) - target).abs() / unit
        # The root makes faint ghosts and copied texture count.
        total = total + importance * (error + 0.3 * (error + 0.004).sqrt()).mean()
        # Each part is also taught alone, or the network would learn early to leave every map as it is.
        wrong = smoothstep(dilate((depth - target).abs() / unit, 1), *WRONG)
        depths = weight * (sides.far.lerp(sides.near, share) - target).abs() / unit
        shares = F.binary_cross_entropy_with_logits(sides.logit, share, weight)
        places = F.binary_cross_entropy(sides.on_outline.clamp(0, 1), wrong)
        total = total + PART_WEIGHT * (depths.mean() + shares + places / 4)
    return total


def optimisers(network: OutlineNetwork) -> list[torch.optim.Optimizer]:
    hidden = [each for each in network.parameters() if each.ndim > 1 and each is not network.unet.correction.weight]
    others = [each for each in network.parameters() if not any(each is weight for weight in hidden)]
    return [Muon(hidden, 0.012), torch.optim.AdamW(others, 2e-3, (0.9, 0.98), weight_decay=0)]


RECIPE = Recipe(OutlineNetwork, example, loss, optimisers, batch=12, crop=128, halved_share=0.2)
COARSE_RECIPE = replace(RECIPE, distant=True)
