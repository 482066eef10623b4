"""Small image operators on float32 (N, C, H, W), built from operations that every device has."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from .geometry import Size

# Far below any real depth difference, and far above float32's smallest square.
TINY = 1e-12
# In filling gaps, a cell with this share of it known counts as known: the nearest pixels are the best guess.
KNOWN_SHARE = 0.05


def resize(values: Tensor, size: Size) -> Tensor:
    """Bilinear. It is antialiased when it shrinks, and enlarges by doublings, which leave no facets."""
    if Size.of(values.shape) == size:
        return values
    if size.height > 3 * values.shape[2] and size.width > 3 * values.shape[3]:
        values = resize(values, size.scaled(0.5))
    shrinks = size.height < values.shape[2] or size.width < values.shape[3]
    return F.interpolate(values, size, mode="bilinear", antialias=shrinks)


def resize_depth(values: Tensor, size: Size) -> Tensor:
    """Bicubic when it enlarges, so that slopes show no facets, but never past nearby values, so steps do not ring."""
    if size.area <= Size.of(values.shape).area:
        return resize(values, size)
    smooth = F.interpolate(values, size, mode="bicubic", antialias=True)
    smooth.clamp_(min=F.interpolate(erode(values, 1), size, mode="nearest-exact"))
    return smooth.clamp_(max=F.interpolate(dilate(values, 1), size, mode="nearest-exact"))


def pad(values: Tensor, radius: int) -> Tensor:
    return F.pad(values, (radius,) * 4, mode="replicate")


def dilate(values: Tensor, radius: int) -> Tensor:
    """The maximum over a square, in a number of steps that grows with the logarithm of its side."""
    values, side = pad(values, radius), 2 * radius + 1
    for axis in (2, 3):
        covered = 1
        while covered < side:
            step = min(covered, side - covered)
            length = values.shape[axis] - step
            values = torch.maximum(values.narrow(axis, 0, length), values.narrow(axis, step, length))
            covered += step
    return values


def erode(values: Tensor, radius: int) -> Tensor:
    return -dilate(-values, radius)


def blur(values: Tensor, sigma: float) -> Tensor:
    """A Gaussian blur, at a cost that does not grow with sigma."""
    # Below this, a few shifted sums are cheaper than going through a coarse grid.
    return _blur_by_taps(values, sigma) if sigma < 3 else _blur_by_grid(values, sigma)


def _blur_by_taps(values: Tensor, sigma: float) -> Tensor:
    radius = max(1, round(2.4 * sigma))
    taps = [math.exp(-0.5 * (offset / sigma) ** 2) for offset in range(-radius, radius + 1)]
    values = pad(values, radius)
    for axis in (2, 3):
        length = values.shape[axis] - 2 * radius
        total = values.narrow(axis, 0, length) * (taps[0] / sum(taps))
        for offset, tap in enumerate(taps[1:], 1):
            total.add_(values.narrow(axis, offset, length), alpha=tap / sum(taps))
        values = total
    return values


def _blur_by_grid(values: Tensor, sigma: float) -> Tensor:
    """Blurs on a grid of two cells a sigma: close enough that bilinear enlargement shows no cells."""
    size = Size.of(values.shape)
    cell = sigma / 2
    coarse = resize(values, Size(*(math.ceil(side / cell) for side in size)))
    # The two resamplings blur by a third of a squared cell between them.
    return resize(_blur_by_taps(coarse, math.sqrt(4 - 1 / 3)), size)


def masked_blur(values: Tensor, weights: Tensor, sigma: float, floor: float = TINY) -> Tensor:
    """Normalised convolution: the weighted mean of nearby values. It fades to 0 where weights sum to below `floor`."""
    sums = blur(torch.cat([weights * values, weights], 1), sigma)
    return sums[:, :-1] / (sums[:, -1:] + floor)


def gradient(values: Tensor) -> tuple[Tensor, Tensor]:
    """The rise for each pixel downwards and across, by central differences."""
    padded = pad(values, 1)
    down = padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
    across = padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]
    return down / 2, across / 2


def slope(values: Tensor) -> Tensor:
    """The length of the gradient."""
    down, across = gradient(values)
    return (down * down + across * across + (TINY / 2) ** 2).sqrt()


def smoothstep(values: Tensor, start: float = 0, end: float = 1) -> Tensor:
    share = ((values - start) / (end - start)).clamp(0, 1)
    return share * share * (3 - 2 * share)


def mean(values: Tensor) -> Tensor:
    return values.mean((2, 3), keepdim=True)


def spread(values: Tensor) -> Tensor:
    """Each map's standard deviation, kept above zero."""
    return (mean((values - mean(values)).square()) + TINY**2).sqrt()


def span_of(values: Tensor) -> Tensor:
    """From the least value to the greatest, kept above zero."""
    return values.max() - values.min() + TINY


def stretch(values: Tensor) -> Tensor:
    """Each map from 0 to 1; a flat one becomes 0."""
    least, most = values.amin((-2, -1), keepdim=True), values.amax((-2, -1), keepdim=True)
    return (values - least).div_((most - least).clamp(min=TINY))


def fit(values: Tensor, target: Tensor, weights: Tensor | None = None) -> Tensor:
    """Each map under the scale and shift that bring it closest to its target, by weighted least squares."""
    weights = torch.ones_like(values) if weights is None else weights / (mean(weights) + TINY)
    centred, level = values - mean(values * weights), mean(target * weights)
    return level + centred * mean(centred * (target - level) * weights) / (mean(centred.square() * weights) + TINY**2)


def push_pull(known: Tensor) -> Tensor:
    """Fills the gaps in values that are premultiplied by their last channel, each from its nearest known ones."""
    known = known / known[:, -1:].clamp(min=KNOWN_SHARE)
    if max(known.shape[2:]) == 1:
        return known / known[:, -1:].clamp(min=TINY)
    around = resize(push_pull(F.avg_pool2d(blur(known, 0.7), 2, ceil_mode=True)), Size.of(known.shape))
    return torch.addcmul(known, around, 1 - known[:, -1:])


def filled(values: Tensor, known: Tensor) -> Tensor:
    """`values` where they are `known`, from 0 to 1, and a smooth guess elsewhere."""
    return push_pull(torch.cat([values * known, known], 1))[:, :-1]
