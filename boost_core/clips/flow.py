"""Dense optical flow by pyramidal Lucas-Kanade: enough to follow a camera and large objects.

A flow is (N, 2, h, w) on a coarse grid: the x and y steps from each place to where it was in the earlier frame. The
picture spans -1 to 1, so one flow serves every size.
"""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import Size, cell_means, constant, gradient, mean, resize, spread, window_means

# The pyramid halves until the long side is this small.
COARSEST_SIDE = 24
# Flow is solved once for each cell of this many pixels a side, over the cells around it.
CELL = 4
# The finest level costs the most and has the least left to find.
ITERATIONS = 3
FINEST_ITERATIONS = 1
# Damps the step where a window has too little texture to fix a direction, in squared contrasts.
DAMPING = 1e-4
# Less contrast than one grey level is not amplified.
LEAST_CONTRAST = 1 / 255


def standardised(grey: Tensor) -> Tensor:
    """In units of each frame's own contrast, so that exposure and fades make no difference."""
    return (grey - mean(grey)) / spread(grey).clamp(min=LEAST_CONTRAST)


def box_blur(values: Tensor, radius: int = 1) -> Tensor:
    """The mean over a square. Flow takes dozens on tiny grids, where the number of operations is the whole cost."""
    return window_means(values, 2 * radius + 1, radius)


def find_flow(earlier: Tensor, current: Tensor) -> Tensor:
    """Between standardised grey frames, (N, 1, H, W)."""
    pyramid = [torch.cat([earlier, current], 1)]
    while max(pyramid[-1].shape[2:]) > COARSEST_SIDE:
        pyramid.append(resize(pyramid[-1], Size.of(pyramid[-1].shape).scaled(0.5)))
    flow = current.new_zeros(len(current), 2, 1, 1)
    for pair in reversed(pyramid):
        flow = _refined(flow, pair, FINEST_ITERATIONS if pair is pyramid[0] else ITERATIONS)
    return flow


def _refined(flow: Tensor, pair: Tensor, iterations: int) -> Tensor:
    size = Size.of(pair.shape)
    earlier, current = pair.split(1, 1)

    def windowed(values: Tensor) -> Tensor:
        return box_blur(cell_means(values, CELL))

    down, across = gradient(current)
    slopes = torch.cat([across, down], 1)
    # Slopes are taken less their local means, so that a change of light is not mistaken for motion.
    means = windowed(slopes)
    products = windowed(torch.cat([across * slopes, down * down], 1))
    xx, xy, yy = (products - torch.cat([means[:, :1] * means, means[:, 1:].square()], 1)).split(1, 1)
    xx = xx + DAMPING
    yy = yy + DAMPING
    weights = F.pad(slopes, (0, 0, 0, 0, 0, 1), value=1)
    determinant = xx * yy - xy * xy
    diagonal = torch.cat([yy, xx], 1) / determinant
    crossed = -xy / determinant
    flow = F.interpolate(flow, xx.shape[2:], mode="bilinear")
    pixel = constant((2 / size.width, 2 / size.height), pair.device).view(1, 2, 1, 1)
    for _ in range(iterations):
        pull, error = windowed(weights * (current - warp(earlier, flow))).split([2, 1], 1)
        pull = torch.addcmul(pull, means, error, value=-1)
        step = torch.addcmul(diagonal * pull, crossed, pull.flip(1))
        flow = box_blur(torch.addcmul(flow, step.clamp_(-1, 1), pixel))
    return flow


def warp(values: Tensor, flow: Tensor) -> Tensor:
    """The earlier frame's (N, C, H, W) values, moved to where they are now. Beyond its edge, the edge carries on."""
    size = Size.of(values.shape)
    places = F.interpolate(flow, size, mode="bilinear")
    # Clamped here, since MPS has no border padding.
    for axis, start, side in zip(places.unbind(1), _axes(size, flow.device), size[::-1], strict=True):
        axis.add_(start).clamp_(1 / side - 1, 1 - 1 / side)
    return F.grid_sample(values, places.permute(0, 2, 3, 1), align_corners=False)


def centres(size: Size, device: torch.device) -> Tensor:
    """(1, 2, H, W): each pixel's x and y, from -1 to 1."""
    return torch.stack(torch.broadcast_tensors(*_axes(size, device)))[None]


@lru_cache(maxsize=32)
@torch.inference_mode(False)
def _axes(size: Size, device: torch.device) -> tuple[Tensor, Tensor]:
    ys, xs = ((2 * torch.arange(side, device=device) + 1) / side - 1 for side in size)
    return xs, ys[:, None]
