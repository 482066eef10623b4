"""A perfectly plain backdrop, on which a network has nothing to go by and invents a shape."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import TINY, Size, blur, dilate, erode, fade, in_strips, masked_blur, resize, smoothstep, span_of, view

# Regions are judged at this long side.
SIDE = 384
# A cell is plain within this distance from the backdrop's colour.
PLAIN = 2.5 / 255
# Perfectly plain means no grain: this share of the pixels in plain cells is within one grey level of the colour.
GRAINLESS_SHARE = 0.85
# A pixel stops being the backdrop's over these distances from its colour.
PIXEL_DISTANCES = (4 / 255, 12 / 255)
# A backdrop's colour fills this share of the picture's border. No more colours than this are tried.
BORDER_SHARE = 0.08
MAX_COLOURS = 3
# They are looked for among every so many of the border's cells.
BORDER_STEP = 3
# A region's rim is this many cells wide. JPEG's ringing may keep it the second number of cells from its neighbours.
RIM, RINGING = 3, 10
# Within that it must meet this much contrast, or it is one band of a gradient.
CONTRAST = 0.15
# Its neighbours are in front of it, or behind it, from this share of the range.
LEAST_STEP = 0.02
# A backdrop has contrast, and lies behind, along this much of its rim; and lies in front along no more than this.
MOST_OF_RIM, LITTLE_OF_RIM = 0.6, 0.15
# It takes this share of the border, or lies within this share of the range from the far end, unlike a sunlit wall.
SURROUNDING_SHARE, FAR_END = 0.3, 0.03
# From a backdrop's depth at 0 to its neighbours' at 1: where it gives way to the map, as for a white shirt on white.
JOINS_SUBJECT = (0.45, 0.9)


def flatten_backdrop(depth: Tensor, picture: Tensor, far: float) -> Tensor:
    """(1, 1, H, W) with plain backdrops at `far`, or `depth` itself if there are none. A blank frame is flat."""
    size = Size.of(depth.shape)
    colour = view(picture, size.within(SIDE))
    if (colour.amax((2, 3)) - colour.amin((2, 3))).max() <= 2 * PLAIN:
        return torch.full_like(depth, far)
    for backdrop in _border_colours(colour):
        distance = (colour - backdrop).abs().amax(1, keepdim=True)
        samples = F.interpolate(picture, distance.shape[2:], mode="nearest-exact") / 255
        grainless = (samples - backdrop).abs().amax(1, keepdim=True)[distance <= PLAIN] < 1.5 / 255
        if grainless.float().mean() < GRAINLESS_SHARE:
            continue
        if found := _regions_behind(distance, resize(depth, Size.of(colour.shape))):
            depth = _flattened(depth, picture, backdrop, far, *found)
    return depth


def _border(values: Tensor) -> Tensor:
    return torch.cat([values[0, :, 0], values[0, :, -1], values[0, :, :, 0], values[0, :, :, -1]], 1).T


def _border_colours(colour: Tensor) -> Iterator[Tensor]:
    border = _border(colour)[::BORDER_STEP]
    alike = (border[:, None] - border).abs_().amax(2) <= PLAIN
    for _ in range(MAX_COLOURS):
        group = alike[alike.sum(1).argmax()]
        if group.sum() < BORDER_SHARE * len(border):
            return
        yield border[group].median(0).values.view(1, 3, 1, 1)
        alike = alike & ~group


def _regions_behind(distance: Tensor, depth: Tensor) -> tuple[Tensor, Tensor, Tensor] | None:
    """The plain regions that the map puts behind their neighbours, their depth, and their neighbours'."""
    plain = (distance <= PLAIN).float()
    solid = smoothstep(distance, *PIXEL_DISTANCES)
    labels, rim = _labels(plain), plain * dilate(1 - plain, RIM)
    # Each side is read a little way in, since a network's outline is vague.
    own, around = (masked_blur(depth, erode(side, RIM) + 0.01 * side, 2 * RIM) for side in (plain, solid))
    step = (around - own) / span_of(depth)

    def on_rim(holds: Tensor) -> Tensor:
        counts = [torch.bincount(labels.flatten(), each.flatten()) for each in (rim * holds, rim)]
        return (counts[0] / (counts[1] + TINY))[labels]

    behind = (on_rim(step > LEAST_STEP) > MOST_OF_RIM) & (on_rim(step < -LEAST_STEP) < LITTLE_OF_RIM)
    behind &= on_rim(dilate(distance, RIM + RINGING) > CONTRAST) > MOST_OF_RIM
    # Once a region reaches the border, the gaps through which the same backdrop shows go with it.
    border_share = _border(behind).float().mean()
    if border_share < BORDER_SHARE:
        return None
    level = depth[behind].median()
    if border_share < SURROUNDING_SHARE and level - depth.min() > FAR_END * span_of(depth):
        return None
    return behind.float(), level, around[behind & (rim > 0)].median()


def _labels(region: Tensor) -> Tensor:
    """Connected components: a number for each part of the region, and 0 outside it."""
    labels = torch.arange(1, region.numel() + 1).view(region.shape) * region
    while True:
        spread = dilate(labels, 1) * region
        # A label names a cell, which may have heard of a greater one. Passing that on makes the rounds few.
        parents = torch.arange(region.numel() + 1.0).scatter_reduce(
            0, labels.long().flatten(), spread.flatten(), "amax"
        )
        for _ in range(4):
            parents = parents[parents.long()]
        spread = parents[spread.long()]
        if torch.equal(spread, labels):
            return labels.long()
        labels = spread


def _flattened(
    depth: Tensor, picture: Tensor, backdrop: Tensor, far: float, region: Tensor, own: Tensor, around: Tensor
) -> Tensor:
    size, span = Size.of(depth.shape), span_of(depth)
    inside, nearby = (blur(dilate(region, radius), RIM / 2) for radius in (RIM, RINGING))
    level = masked_blur(resize(depth, Size.of(region.shape)), erode(region, RIM) + 0.01 * region, RINGING)

    def flatten(values: Tensor, colour: Tensor, fields: Tensor) -> Tensor:
        inside, nearby, level = fields.split(1, 1)
        plain = fade((colour / 255 - backdrop).abs_().amax(1, keepdim=True), *PIXEL_DISTANCES)
        # Ringing and faint shadows go with the backdrop if they lie at its depth.
        level_with = fade((values - level) / span, LEAST_STEP, 2 * LEAST_STEP)
        behind = fade((values - own) / (around - own).clamp(min=TINY), *JOINS_SUBJECT)
        return values.lerp(values.new_tensor(far), behind * torch.maximum(inside * plain, nearby * level_with))

    return in_strips(flatten, depth, picture, resize(torch.cat([inside, nearby, level], 1), size), axis=2)
