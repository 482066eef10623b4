"""The surface that a repair puts under its mask."""

import math

import torch
from scipy import ndimage
from torch import Tensor

from ..errors import DepthBoostError
from ..ops import TINY, Box, Size, blur, dilate, filled, resize

# A surface is judged by a ring around the mask: this share of the mask's size wide, and at least this many pixels.
RING_SHARE = 0.1
RING_PIXELS = 3
# Planes are tried through this many triples of the ring's pixels, and judged on at most this many.
TRIALS = 200
RING_SAMPLES = 2000
# What misses the plane by this many times the median miss, and by this share of the range, is another surface.
MISS_RATIO = 6
LEAST_MISS = 0.02
# The largest this many parts of a mask get a plane each. Specks beyond those take the depths around them.
MAX_PARTS = 64


def carried_through(values: Tensor, mask: Tensor, span: float) -> Tensor:
    """Under each part of the mask, the surface around it: a plane, bent to meet its rim. Both are (1, 1, h, w)."""
    size = Size.of(values.shape)
    inside = mask > 0
    if inside.all():
        raise DepthBoostError("The mask covers all of the map, so no surface is left to carry on. Paint less.")
    labels, count = ndimage.label(inside[0, 0].cpu().numpy())
    boxes = [Box.of(*slices) for slices in ndimage.find_objects(labels)]
    order = sorted(range(count), key=lambda index: -boxes[index].size.area)
    result = filled(values, (~inside).float()) if count > MAX_PARTS else values.clone()
    for index in order[:MAX_PARTS]:
        width = max(RING_PIXELS, round(RING_SHARE * min(boxes[index].size)))
        window = boxes[index].grown(width, size).window
        part = torch.from_numpy(labels[window] == index + 1)[None, None].to(values.device)
        ring = (dilate(part.float(), width) > 0) & ~inside[window]
        result[window] = torch.where(part, _surface(values[window], ring, span), result[window])
    return result


def _surface(values: Tensor, ring: Tensor, span: float) -> Tensor:
    size = Size.of(values.shape)
    down, across = (torch.arange(side, device=values.device) / max(size) for side in size)
    places = ring[0, 0].cpu().nonzero()
    places = places[:: math.ceil(len(places) / RING_SAMPLES)]
    slope_down, slope_across, level, tolerance = _plane(places / max(size), values[0, 0][places.unbind(1)].cpu(), span)
    plane = slope_down * down[:, None] + slope_across * across + level
    misses = values - plane
    return plane + filled(misses, (ring & (misses.abs() <= tolerance)).float())


def _plane(places: Tensor, depths: Tensor, span: float) -> list[float]:
    """By least median of squares, since a leg or a frame may cross the ring. Also how far its own may miss it."""
    centre = places.mean(0)
    terms = torch.cat([places - centre, torch.ones(len(places), 1)], 1)

    def fitted(terms: Tensor, depths: Tensor) -> Tensor:
        # The damping keeps a plane level across a ring that is only a line.
        normal = terms.mT @ terms + torch.diag(torch.tensor([1e-6, 1e-6, 0]))
        return torch.linalg.solve(normal, terms.mT @ depths[..., None])[..., 0]

    triples = torch.randint(len(places), (TRIALS, 3), generator=torch.Generator().manual_seed(0))
    misses = (fitted(terms[triples], depths[triples]) @ terms.T - depths).abs()
    typical, best = misses.median(1).values.min(0)
    tolerance = max(MISS_RATIO * typical.item(), LEAST_MISS * span)
    own = misses[best] <= tolerance
    plane = fitted(terms[own], depths[own])
    return [*plane[:2].tolist(), (plane[2] - plane[:2] @ centre).item(), tolerance]


def smoothed(values: Tensor, mask: Tensor, sigma: float) -> Tensor:
    """Local planes fitted to what is inside the mask. A plain blur would take in its surroundings, and bend slopes."""
    size = Size.of(values.shape)
    cells = Size(*(math.ceil(side / max(1, sigma / 3)) for side in size))
    down, across = ((torch.arange(side, device=values.device) + 0.5 - side / 2) / max(size) for side in size)
    level = values.mean()
    # Each cell's weight, and its weighted mean depth and place.
    weight = resize(mask, cells)
    y, x, z = (resize(mask * each, cells) / (weight + TINY) for each in (down[:, None], across, values - level))

    def mean(each: Tensor) -> Tensor:
        return blur(weight * each, sigma * cells.width / size.width) / total

    total = blur(weight, sigma * cells.width / size.width) + TINY
    mean_y = mean(y)
    mean_x = mean(x)
    mean_z = mean(z)
    # Keeps a sliver of mask, which says nothing of the slope across it, level.
    damping = 1e-3 * (sigma / max(size)) ** 2 + 1e-7
    yy = mean(y * y) - mean_y**2 + damping
    xx = mean(x * x) - mean_x**2 + damping
    xy = mean(x * y) - mean_x * mean_y
    yz = mean(y * z) - mean_y * mean_z
    xz = mean(x * z) - mean_x * mean_z
    determinant = xx * yy - xy * xy
    rise_down = (yz * xx - xz * xy) / determinant
    rise_across = (xz * yy - yz * xy) / determinant
    constant = level + mean_z - rise_down * mean_y - rise_across * mean_x
    planes = resize(constant, size) + resize(rise_down, size) * down[:, None] + resize(rise_across, size) * across
    return planes.clamp_(*values.aminmax())
