"""Our merge network: a small U-Net that corrects the closed-form merge.

It outputs no depth of its own, only weights on differences between maps that it is given. So it is unaffected by
their scale and shift, cannot put relief on a flat surface, and is the closed form exactly while its last layer is zero.
"""

import torch
from torch import Tensor

from ..boost_core.merging import PatchBatch, match
from ..boost_core.ops import TINY, Size, blur, dilate, erode, resize, smoothstep
from .unet import UNet

# A pixel may move towards the base or the detail, and its relief at these scales may be raised or flattened.
SCALES = (3, 10)
MOVES = 2 + len(SCALES)
# The network sees everything relative to the rise of depth within this radius.
RADIUS = 8
FEATURES = MOVES + 5
# Local relief below this, in the crop's standard deviations, is seen as faint instead of being amplified.
RELIEF_FLOOR = 0.03
# Sides whose colours differ by less than this, squared, cannot be told apart.
COLOUR_NOISE = 0.003


class MergeNetwork(UNet):
    def __init__(self) -> None:
        super().__init__(FEATURES, MOVES)

    def forward(self, patches: PatchBatch) -> Tensor:
        matched = match(patches)
        corrected = self.correct(matched.base, matched.detail, matched.merged, patches.colour)
        return matched.level.addcmul(matched.scale, corrected)

    def correct(self, base: Tensor, detail: Tensor, merged: Tensor, colour: Tensor) -> Tensor:
        """The maps are standardised, as the closed form leaves them."""
        size = Size.of(merged.shape)
        far, near = erode(merged, RADIUS), dilate(merged, RADIUS)
        moves = torch.cat([base, detail, *(blur(merged, scale) for scale in SCALES)], 1) - merged
        half = size.scaled(0.5)
        relief, small = resize(near - far, half) + RELIEF_FLOOR, resize(colour, half)
        plane = resize(_colour_separator(merged, far, near, resize(small, size.scaled(0.25)), 1.5), half)
        vote = ((plane[:, :3] * small).sum(1, keepdim=True) + plane[:, 3:]).clamp(-1, 1)
        contrast = (4 * (small - blur(small, 4))).tanh()
        features = torch.cat([(resize(moves, half) / relief).clamp(-2, 2), relief.log() / 2, 2 * vote, contrast], 1)
        # Smooth, bounded weights: the last step to full size places edges, and a network that tried made them ring.
        weights = resize(blur(self.run(features).tanh(), 0.7), size)
        return merged + (weights * moves).sum(1, keepdim=True)


def _colour_separator(depth: Tensor, far: Tensor, near: Tensor, colour: Tensor, sigma: float) -> Tensor:
    """(N, 4, h, w), on the grid of `colour`: a plane in RGB, +1/2 at the near side's colour and -1/2 at the far side's.

    It flattens where either side is so varied that colour says little.
    """
    sides = torch.cat([(depth - far) / (near - far + TINY), near - far], 1)
    nearness, height = resize(sides, Size.of(colour.shape)).split(1, 1)
    colour = colour.contiguous()
    moments = torch.cat([torch.ones_like(nearness), colour, colour.square().sum(1, keepdim=True)], 1)
    importance = (height / (height.amax((2, 3), keepdim=True) + TINY)).square() + 1e-8
    means, variance = [], torch.zeros_like(nearness)
    for end in (1, 0):
        sums = blur(moments * (importance * (smoothstep(nearness, 0.5, end).square() + 1e-4)), sigma)
        averages = sums[:, 1:] / sums[:, :1]
        means.append(averages[:, :3])
        variance += (averages[:, 3:] - averages[:, :3].square().sum(1, keepdim=True)).clamp(min=0)
    contrast = means[0] - means[1]
    normal = contrast / (contrast.square().sum(1, keepdim=True) + variance + COLOUR_NOISE)
    return torch.cat([normal, -(normal * (means[0] + means[1])).sum(1, keepdim=True) / 2], 1)
