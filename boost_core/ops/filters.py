"""Small image operators on float32 (N, C, H, W), built from operations that every device has."""

import math
from collections.abc import Callable
from functools import lru_cache, partial

import torch
import torch.nn.functional as F
from torch import Tensor

from .geometry import Size
from .strips import in_strips

# Far below any real depth difference, and far above float32's smallest square.
TINY = 1e-12
# In filling gaps, a cell with this share of it known counts as known: the nearest pixels are the best guess.
KNOWN_SHARE = 0.05
# A GPU spends longer starting a small operation than doing it. It blurs with all taps at once, if that makes no more
# values than this.
VALUES_AT_ONCE = 1 << 24
MAX_SHRINKING = 32  # CUDA refuses to shrink by about 94 times at once, or half of that bicubically.
STAGE = 8  # Past that limit, shrinking ends with a stage of this many times.


def resize(values: Tensor, size: Size) -> Tensor:
    """Bilinear. It is antialiased when it shrinks, and enlarges by doublings, which leave no facets."""
    if Size.of(values.shape) == size:
        return values
    if size.height > 3 * values.shape[2] and size.width > 3 * values.shape[3]:
        values = resize(values, size.scaled(0.5))
    shrinks = size.height < values.shape[2] or size.width < values.shape[3]
    return resample(values, size, "bilinear") if shrinks else F.interpolate(values, size, mode="bilinear")


def resample(values: Tensor, size: Size, mode: str) -> Tensor:
    """Antialiased. Every device shrinks in the same stages, so that all give the same result."""
    if size.width == 1 < size.height:
        # Of a single column, torch repeats the first value.
        return resample(values.mT, Size(1, size.height), mode).mT
    stage = Size(
        *(
            side * STAGE if before > MAX_SHRINKING * side else side
            for before, side in zip(values.shape[2:], size, strict=True)
        )
    )
    if stage != size:
        values = resample(values, stage, mode)
    return F.interpolate(values, size, mode=mode, antialias=True)


def resize_depth(values: Tensor, size: Size) -> Tensor:
    """Bicubic when it enlarges, so that slopes show no facets, but never past nearby values, so steps do not ring."""
    if size.area <= Size.of(values.shape).area:
        return resize(values, size)
    smooth = resample(values, size, "bicubic")
    smooth.clamp_(min=F.interpolate(erode(values, 1), size, mode="nearest-exact"))
    return smooth.clamp_(max=F.interpolate(dilate(values, 1), size, mode="nearest-exact"))


def pad(values: Tensor, radius: int) -> Tensor:
    return F.pad(values, (radius,) * 4, mode="replicate")


def dilate(values: Tensor, radius: int) -> Tensor:
    """The maximum over a square."""
    return _by_doubling(torch.maximum, values, radius) if values.is_cpu else _by_pooling(values, radius)


def erode(values: Tensor, radius: int) -> Tensor:
    return _by_doubling(torch.minimum, values, radius) if values.is_cpu else -_by_pooling(-values, radius)


def _by_doubling(extreme: Callable[[Tensor, Tensor], Tensor], values: Tensor, radius: int) -> Tensor:
    """In a number of steps that grows with the logarithm of the radius. A CPU's pooling is many times slower."""
    return in_strips(partial(_doubled, extreme, radius=radius), values, axis=2, margin=radius)


def _doubled(extreme: Callable[[Tensor, Tensor], Tensor], values: Tensor, radius: int) -> Tensor:
    values = pad(values, radius)
    side = 2 * radius + 1
    for axis in (2, 3):
        covered = 1
        while covered < side:
            step = min(covered, side - covered)
            length = values.shape[axis] - step
            values = extreme(values.narrow(axis, 0, length), values.narrow(axis, step, length))
            covered += step
    return values


def _by_pooling(values: Tensor, radius: int) -> Tensor:
    for radii in [(radius, radius)] if radius <= 3 else [(radius, 0), (0, radius)]:
        values = F.max_pool2d(values, [2 * each + 1 for each in radii], 1, radii)
    return values


def blur(values: Tensor, sigma: float) -> Tensor:
    """A Gaussian blur, at a cost that does not grow with sigma."""
    # Below this, a few shifted sums are cheaper than going through a coarse grid.
    return _blur_by_taps(values, sigma) if sigma < 3 else _blur_by_grid(values, sigma)


def _blur_by_taps(values: Tensor, sigma: float) -> Tensor:
    taps = _taps(sigma)
    values = pad(values, len(taps) // 2)
    for axis in (2, 3):
        windows = values.unfold(axis, len(taps), 1)
        if values.is_cpu or windows.numel() > VALUES_AT_ONCE:
            values = windows[..., 0] * taps[0]
            for offset, tap in enumerate(taps[1:], 1):
                values.add_(windows[..., offset], alpha=tap)
        else:
            values = (windows * constant(taps, values.device)).sum(4)
    return values


def _taps(sigma: float) -> tuple[float, ...]:
    radius = max(1, round(2.4 * sigma))
    bell = [math.exp(-0.5 * (offset / sigma) ** 2) for offset in range(-radius, radius + 1)]
    return tuple(height / sum(bell) for height in bell)


@lru_cache(maxsize=256)
@torch.inference_mode(False)
def constant(values: tuple[float, ...], device: torch.device) -> Tensor:
    """Sent to the device once, since each copy makes the host wait."""
    return torch.tensor(values).to(device)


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
    padded = pad(values, 1) / 2
    down = padded[..., 2:, 1:-1] - padded[..., :-2, 1:-1]
    across = padded[..., 1:-1, 2:] - padded[..., 1:-1, :-2]
    return down, across


def slope(values: Tensor) -> Tensor:
    """The length of the gradient."""
    down, across = gradient(values)
    return torch.addcmul(down * down, across, across).add_((TINY / 2) ** 2).sqrt()


def ramp(values: Tensor, start: float, end: float) -> Tensor:
    """0 at `start`, 1 at `end`, and level beyond both."""
    return torch.rsub(values, start / (start - end), alpha=1 / (start - end)).clamp_(0, 1)


def smoothstep(values: Tensor, start: float = 0, end: float = 1) -> Tensor:
    share = ramp(values, start, end)
    return torch.rsub(share, 3, alpha=2).mul_(share).mul_(share)


def fade(values: Tensor, start: float, end: float) -> Tensor:
    """A smooth step down, from 1 at `start` to 0 at `end`."""
    return smoothstep(values, end, start)


def look_up(table: Tensor, values: Tensor) -> Tensor:
    """The function of 0..1 that is given at evenly spaced points, and is straight between them."""
    places = values.clamp(0, 1).mul_(len(table) - 1)
    index = places.int().flatten()
    start, rise = (each.index_select(0, index).view_as(values) for each in (table, table.diff(append=table[-1:])))
    return start.addcmul_(rise, places.frac_())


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
    least = values.amin((-2, -1), keepdim=True)
    most = values.amax((-2, -1), keepdim=True)
    return (values - least).div_((most - least).clamp(min=TINY))


def fit(values: Tensor, target: Tensor, weights: Tensor | None = None) -> Tensor:
    """Each map under the scale and shift that bring it closest to its target, by weighted least squares."""
    weights = torch.ones_like(values) if weights is None else weights / (mean(weights) + TINY)
    centred = values - mean(values * weights)
    level = mean(target * weights)
    return level + centred * mean(centred * (target - level) * weights) / (mean(centred.square() * weights) + TINY**2)


def push_pull(known: Tensor) -> Tensor:
    """Fills the gaps in values that are premultiplied by their last channel, each from its nearest known ones."""
    known = known / known[:, -1:].clamp(min=KNOWN_SHARE)
    if max(known.shape[2:]) == 1:
        return known / known[:, -1:].clamp(min=TINY)
    size = Size.of(known.shape)
    around = resize(push_pull(resize(known, Size(*(-(-side // 2) for side in size)))), size)
    return torch.addcmul(known, around, 1 - known[:, -1:])


def filled(values: Tensor, known: Tensor) -> Tensor:
    """`values` where they are `known`, from 0 to 1, and a smooth guess elsewhere."""
    return push_pull(torch.cat([values * known, known], 1))[:, :-1]


def inverse_3x3(matrices: Tensor) -> Tensor:
    """Of symmetric (N, 3, 3, ...), by Cramer's rule, since MPS has no solver."""
    rows = torch.cat([matrices, matrices[:, :2]], 1)
    cofactors = torch.linalg.cross(rows[:, 1:4], rows[:, 2:], dim=2)
    # The usual expansion of the determinant loses every digit when the colours behind a covariance lie on a line.
    traces = [each.diagonal(dim1=1, dim2=2).sum(-1) for each in (matrices, cofactors)]
    minors = traces[1].square() - cofactors.square().sum((1, 2))
    return cofactors * (2 * traces[0] / minors)[:, None, None]
