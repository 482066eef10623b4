"""Dense optical flow by pyramidal Lucas-Kanade: enough to follow a camera and large objects."""

import torch
import torch.nn.functional as F
from torch import Tensor

from ..ops import Size, blur, dilate, gradient, luma, resize, smoothstep

# The pyramid halves until the long side is this small.
COARSEST_SIDE = 24
ITERATIONS = 3
WINDOW_SIGMA = 4
# Damps the step where a window has too little texture to fix a direction.
DAMPING = 1e-5
# Once motion is undone, colours this far apart show different things.
MISMATCH = (0.03, 0.08)


def follow(earlier: Tensor, current: Tensor) -> tuple[Tensor, Tensor]:
    """The flow from `current` back to `earlier`, and from 0 to 1 where it finds the same thing there."""
    flow = find_flow(luma(earlier), luma(current))
    error = blur((warp(earlier, flow) - current).abs().amax(1, keepdim=True), 1)
    return flow, 1 - dilate(smoothstep(error, *MISMATCH), 1)


def find_flow(earlier: Tensor, current: Tensor) -> Tensor:
    """Grey (1, 1, H, W) frames to (1, 2, H, W): the x and y steps from each current pixel to its earlier place."""
    size = Size.of(current.shape)
    if max(size) <= COARSEST_SIDE:
        flow = current.new_zeros(1, 2, *size)
    else:
        half = size.scaled(0.5)
        flow = 2 * resize(find_flow(resize(earlier, half), resize(current, half)), size)
    down, across = gradient(current)
    structure = torch.cat([across * across + DAMPING, across * down, down * down + DAMPING], 1)
    xx, xy, yy = blur(structure, WINDOW_SIGMA).split(1, 1)
    for _ in range(ITERATIONS):
        error = current - warp(earlier, flow)
        x, y = blur(torch.cat([across * error, down * error], 1), WINDOW_SIGMA).split(1, 1)
        step = torch.cat([yy * x - xy * y, xx * y - xy * x], 1) / (xx * yy - xy * xy)
        flow = blur(flow + step.clamp(-1, 1), 3)
    return flow


def warp(values: Tensor, flow: Tensor) -> Tensor:
    height, width = values.shape[2:]
    xs = (torch.arange(width) + 0.5 + flow[:, 0]) / width
    ys = (torch.arange(height)[:, None] + 0.5 + flow[:, 1]) / height
    return F.grid_sample(values, 2 * torch.stack([xs, ys], 3) - 1, padding_mode="border", align_corners=False)
