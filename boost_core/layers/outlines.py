"""Where a pixel may hold two surfaces, how deep each is, and how its colour tells their shares.

Every answer is a smooth field. Anything that switched from one pixel to the next would draw its contour in a result.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import TINY, Size, blur, cell_means, dilate, erode, fade, ramp, resize, smoothstep
from ..outlines import CELL, Sides, near_steps
from . import matting
from .colours import LEAST_STEP

FURRY = (0.2, 0.42)  # The network's mixing over soft depth's variance. Lower would blur a fence's junctions.
SIGMA = 3  # Both are averaged over this many of matting's cells.
LEAST_VARIANCE = 1e-4  # Less is noise.
# How far matting may change the network's guess around a furry outline.
FREEDOM = 0.98
# It puts no pixel behind the guess's farthest within this radius, or a subject's own markings would be blurred.
FLOOR_RADIUS = 2
LEVEL = (0.02, 0.06)  # A third surface is level to within these shares of a step...
BETWEEN = (0.12, 0.25)  # ...and lies these shares from both sides.
# A map is estimated, and not exact, as the correlation of its neighbouring rises goes through these.
ESTIMATED = (0.005, 0.03)
# It is judged on about this many of its rows, and of its columns.
LINES = 256
CONFUSED = (0.2, 0.45)  # With this share of variance unexplained by colour, background would pass for strands.
DISTINCT = (0.1, 0.3)  # With this share, a hard outline is no longer antialiased.
SIDE_RADIUS = 14  # In cells, how far a strand looks for its two sides.
SIDE_SIGMA = 2  # They are averaged at this sigma, and at three and nine times it...
SIDE_TAIL = 0.03  # ...each wider one counting this much of the last.
# As shares of the step: a cell stops standing for a side this far from it, or on this steep a ramp.
SIDE_DISTANCES = (0.06, 0.2)
SIDE_SLOPES = (0.05, 0.2)


class Outlines(NamedTuple):
    """On the outline network's cells.

    sides: (1, 2, h, w), the far and the near depth. softness: how far they replace those right beside a pixel.
    planes: (1, 4, h, w), soft depth from (red, green, blue, 1). trust: how far it replaces a pixel's own depth.
    floor: the least that it may be.
    """

    sides: Tensor
    softness: Tensor
    planes: Tensor
    trust: Tensor
    floor: Tensor


def soft_outlines(depth: Tensor, guide: Tensor, network: Sides, estimated: Tensor) -> Outlines:
    """From samples of the depth and of the photo's light, and what the outline network says of each."""
    size = Size.of(depth.shape)
    cells = cell_means(depth, CELL)
    guided = matting.GuidedFilter(guide)
    guess = network.mixed(depth)
    third = _third_surfaces(depth, network)
    mixing = ((guess - network.far) * (network.near - guess)).clamp_(min=0) * network.on_outline * (1 - third)
    mixing, unexplained = _shares_of_variance([mixing, (guess - guided.applied(guided.planes(guess))).square_()], guess)
    furry = smoothstep(mixing, *FURRY) * fade(unexplained, *CONFUSED)
    is_junction = blur(dilate(cell_means(third, CELL), 2), 1)
    plain = estimated * near_steps(cells) * (1 - furry) * (1 - is_junction)
    softness = furry + plain

    # Around a plain step the network's sides are the more exact, but they do not reach as far as strands do.
    far, near = cell_means(torch.cat([network.far, network.near], 1), CELL).split(1, 1)
    close = blur(torch.cat([far, near.maximum(dilate(cells, 1))], 1), 0.5)
    sides = _wide_sides(depth).lerp(close, plain / (softness + TINY))

    guess = depth.lerp(guess, resize(softness, size))
    floor = erode(guess, FLOOR_RADIUS)
    ceiling = resize(sides[:, 1:], size).maximum(guess)
    planes = guided.matted(guess, FREEDOM * resize(furry, size), floor, ceiling)
    lost = cell_means(guess - guided.applied(planes), CELL)
    planes = resize(planes, Size.of(cells.shape))
    distinct = fade(unexplained, *DISTINCT)
    # Where colour cannot tell the sides apart, the filter would only blur the outline, so the guess is put back.
    planes[:, 3:] += blur(lost, 0.7) * (1 - distinct.maximum(furry))
    return Outlines(sides, softness, planes, softness.maximum(distinct), blur(cell_means(floor, CELL), 0.7))


def how_estimated(depth: Tensor) -> Tensor:
    """From 0 for a map whose steps lie between two pixels, as a renderer's do, to 1 for one whose steps are ramps."""
    height, width = depth.shape[2:]
    lines = depth[0, 0, :: 1 + height // LINES], depth[0, 0, :, :: 1 + width // LINES].T
    rises = torch.cat([*(each.diff().flatten() for each in lines), depth.new_zeros(1)])
    # Squared, so that steps count and slopes do not.
    carried_on = (rises[1:] * rises[:-1]).clamp_(min=0).square_().sum()
    return ramp(carried_on / (rises.pow(4).sum() + TINY), *ESTIMATED)


def _shares_of_variance(energies: list[Tensor], guess: Tensor) -> tuple[Tensor, ...]:
    """On cells, each one's local mean over the local variance of `guess`."""
    means = torch.cat([cell_means(torch.cat(energies, 1), matting.CELL), matting.local_variance(guess)], 1)
    *around, variance = resize(blur(means, SIGMA), Size.of(guess.shape).scaled(1 / CELL)).split(1, 1)
    return tuple(each / (variance + LEAST_VARIANCE) for each in around)


def _third_surfaces(depth: Tensor, sides: Sides) -> Tensor:
    """Matting knows two surfaces, and would take one that lies between them for a mixture."""
    step = (sides.near - sides.far).clamp_(min=LEAST_STEP)
    slope = (depth - erode(depth, 1)).minimum(dilate(depth, 1) - depth)
    distance = (depth - sides.far).minimum(sides.near - depth)
    return ramp(slope / step, *LEVEL[::-1]) * ramp(distance / step, *BETWEEN)


def _wide_sides(depth: Tensor) -> Tensor:
    """Normalised convolutions of the closest level places on each side. The far side is upside down meanwhile."""
    own = dilate(F.max_pool2d(torch.cat([-depth, depth]), CELL), 1)
    extreme = dilate(own, SIDE_RADIUS)
    step = extreme.sum(0, keepdim=True) + LEAST_STEP / 10
    is_level = fade((dilate(own, 1) - own) / step, *SIDE_SLOPES) + 1e-4
    weights = fade((extreme - own) / step, *SIDE_DISTANCES) * is_level * step.square() + TINY
    known = torch.cat([weights * own, weights], 1)
    sums = torch.stack([SIDE_TAIL**octave * blur(known, SIDE_SIGMA * 3**octave) for octave in range(3)]).sum(0)
    far, near = (sums[:, :1] / sums[:, 1:]).split(1)
    return torch.cat([-far, near], 1)
