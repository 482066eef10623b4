"""Moving the edge of a rough brush stroke onto the photo's outline.

This is GrabCut (Rother et al. 2004) in a band around the stroke's edge: local colour models say which side each pixel
looks like, and the shortest cut along the photo's edges settles the rest. The outline network then makes it exact.
"""

import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from ..ops import Size, blur, cell_means, dilate, fade, luma, resize, rise, shrunk, smoothstep, view
from ..outlines import OutlineFinder, snap

WORKING_SIDE = 512
# An edge moves no more than this share of the way to its stroke's middle.
THICKNESS_SHARE = 0.5
# There is no outline as the colours on both sides of it overlap by these shares (the Bhattacharyya coefficient).
OVERLAPS = (0.87, 0.95)
# A dab has so few pixels that any two sides differ by chance. Up to this much is added to its overlap.
DAB_OVERLAP = 0.15
# The stroke is snapped twice, and only the second time needs the whole photo.
FIRST_SNAP_SIDE = 1536
# The band's colours are described by this many swatches, found from about this many of its pixels.
SWATCHES = 24
SAMPLES = 4000
# Hue tells things apart better than brightness, which shadows change.
CHROMA_GAIN = 3
# Colours closer than this are the same, as far as noise lets us know.
COLOUR_NOISE = 0.02
CELL = 8  # The colour models are kept for cells of this many pixels.
MODEL_REACH = 2  # They reach this many times as far as the edge may move.
COLOUR_EVIDENCE = 3  # The most that colour counts, in log odds.
DEPTH_EVIDENCE = 2  # The map counts less, since it is being repaired.
EDGE_BELIEF = 0.15  # The log odds that the stroke is right, at its edge...
FULL_BELIEF = 1.2  # ...and at the end of the band.
# What a pixel's length of cut costs where the photo has no edge, in the same units.
CUT_COST = 1.5
ROUNDS = 4
CUT_STEPS = 40


@torch.no_grad()
def snapped_stroke(mask: Tensor, depth: Tensor, picture: Tensor, finder: OutlineFinder, reach: float) -> Tensor:
    """`mask` is (1, 1, h, w) in 0..1, and its edge moves by about `reach` of the short side at most.

    `depth` spans about 0..1. The result has the picture's size and the stroke's opacity, on the mask's device.
    """
    size = Size.of(picture.shape)
    working = size.within(WORKING_SIDE)
    stroke = resize(mask, working)
    widest = max(1, reach * min(working))
    opacity = dilate(stroke, 2 * round(widest))
    painted = (stroke > opacity / 2).float()
    if painted.amin() == painted.amax():
        return resize(mask, size)
    distances, limits = _distances(painted)
    radius = round(min(limits.max().item(), widest))
    band = (distances <= limits.clamp(max=radius)).float()
    colour = view(picture, working, mask.device).contiguous()
    chosen, overlap = _choose(painted, luma(colour).lerp(colour, CHROMA_GAIN), resize(depth, working), band, radius)
    has_outline = fade(overlap + DAB_OVERLAP * (1 - radius / widest), *OVERLAPS)

    def fine(values: Tensor, colour: Tensor, coarse: bool) -> Tensor:
        """The coarse network expects a subject with a fat outline. A stroke has none, and there rounding sways it."""
        return finder(values, colour, False)

    # The network is readier to shrink a step's near side than to grow it, and a mask has no near side: so both ways.
    trimmed = snap(chosen, shrunk(picture, size.within(FIRST_SNAP_SIDE)), fine)
    grown = 1 - snap(1 - trimmed, picture, fine)
    freedom = resize(has_outline * blur((distances <= limits).float(), 1), size)
    return resize(mask, size).lerp(grown.clamp_(0, 1).mul_(resize(opacity, size)), freedom)


def _distances(painted: Tensor) -> tuple[Tensor, Tensor]:
    """Each pixel's distance from the edge, and the farthest that the closest stroke's edge may move."""
    inside = painted[0, 0].cpu().numpy() > 0
    inwards = ndimage.distance_transform_edt(inside)
    outwards, nearest = ndimage.distance_transform_edt(~inside, return_indices=True)
    labels, count = ndimage.label(inside)
    limits = (THICKNESS_SHARE * ndimage.maximum(inwards, labels, range(count + 1))).clip(min=1)
    distances, limits = (
        torch.from_numpy(each).float()[None, None] for each in (inwards + outwards, limits[labels[*nearest]])
    )
    return distances.to(painted.device), limits.to(painted.device)


def _choose(painted: Tensor, colour: Tensor, depth: Tensor, band: Tensor, radius: int) -> tuple[Tensor, Tensor]:
    """The stroke with its edge moved; and from 0 to 1 how alike the colours are on the two sides of its own edge."""
    least = painted * (1 - band)
    most = painted.maximum(band)
    by_colour, by_depth = (_swatch_shares(each, band > 0) for each in (colour, depth))
    costs = _cut_costs(colour, painted, band)
    side = 2 * painted - 1
    depth_in_side = smoothstep(side * blur(side, radius / 2))
    belief = side * (EDGE_BELIEF + (FULL_BELIEF - EDGE_BELIEF) * depth_in_side)
    chosen = painted
    for _ in range(ROUNDS):
        odds = belief + _evidence(by_colour, chosen, radius, COLOUR_EVIDENCE)
        chosen = _cut(chosen, odds + _evidence(by_depth, chosen, radius, DEPTH_EVIDENCE), costs, least, most)
    overlap = (_histogram(by_colour, painted, radius) * _histogram(by_colour, most - painted, radius)).sqrt()
    return smoothstep(chosen, 0.25, 0.75), resize(overlap.sum(1, keepdim=True), Size.of(painted.shape))


def _swatch_shares(colour: Tensor, band: Tensor) -> Tensor:
    """(1, SWATCHES, h, w): each pixel's soft membership of the k-means clusters of the band's colours."""
    samples = colour[0, :, band[0, 0]].T
    samples = samples[:: max(1, len(samples) // SAMPLES)]
    places = torch.linspace(0, len(samples) - 1, SWATCHES, device=colour.device).long()
    swatches = samples[samples.sum(1).argsort()[places]]
    for _ in range(10):
        misses, nearest = torch.cdist(samples, swatches).min(1)
        members = F.one_hot(nearest, SWATCHES).float()
        swatches = (members.T @ samples + swatches) / (members.sum(0)[:, None] + 1)
    variance = misses.square().mean() + COLOUR_NOISE**2
    # Of the squared distance, the pixel's own term is the same for every swatch.
    # It is not a convolution, which CUDA would round to ten bits.
    closeness = torch.einsum("nchw,sc->nshw", colour, swatches) - swatches.square().sum(1)[:, None, None] / 2
    return (closeness / variance).softmax(1)


def _histogram(shares: Tensor, weights: Tensor, radius: int) -> Tensor:
    """For each cell, how common each swatch is around it."""
    counts = blur(cell_means(shares * weights, CELL), MODEL_REACH * radius / CELL) + 1e-4
    return counts / counts.sum(1, keepdim=True)


def _evidence(shares: Tensor, chosen: Tensor, radius: int, limit: float) -> Tensor:
    """Log odds of being inside: how much more common a pixel's colour is inside the stroke nearby than outside."""
    odds = (_histogram(shares, chosen, radius) / _histogram(shares, 1 - chosen, radius)).log().clamp(-limit, limit)
    return (resize(odds, Size.of(shares.shape)) * shares).sum(1, keepdim=True)


def _cut_costs(colour: Tensor, painted: Tensor, band: Tensor) -> Tensor:
    """(1, 2, h, w): of a cut below each pixel, and to its right.

    It is free along the photo's strong edges, and along the stroke's own, which so stays where the photo is plain.
    """
    contrast = torch.stack([rise(colour, axis).square().sum(1) for axis in (2, 3)], 1)
    typical = (contrast * band).sum() / (2 * band.sum()) + COLOUR_NOISE**2
    on_stroke = torch.cat([rise(painted, 2), rise(painted, 3)], 1).abs()
    return CUT_COST * (-contrast / (2 * typical)).exp() * (1 - on_stroke)


def _cut(chosen: Tensor, odds: Tensor, costs: Tensor, least: Tensor, most: Tensor) -> Tensor:
    """Steps towards the minimum cut, relaxed to weighted total variation (Chambolle and Pock 2011)."""
    flow = torch.zeros_like(costs)
    ahead = chosen
    step = 1 / (2 * CUT_COST)
    for _ in range(CUT_STEPS):
        flow = (flow + torch.cat([rise(ahead, 2), rise(ahead, 3)], 1) / (8 * step)).clamp_(-costs, costs)
        outflow = flow[:, :1] - flow[:, :1].roll(1, 2) + flow[:, 1:] - flow[:, 1:].roll(1, 3)
        previous = chosen
        chosen = (chosen + step * (outflow + odds)).clamp_(least, most)
        ahead = 2 * chosen - previous
    return chosen
