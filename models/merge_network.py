"""Our merge network: a small U-Net that corrects the closed-form merge.

It outputs no depth of its own, only weights on differences between maps that it is given. So it is unaffected by
their scale and shift, cannot put relief on a flat surface, and is the closed form exactly while its last layer is zero.
"""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..boost_core.merging import Merged, PatchBatch, match
from ..boost_core.ops import Size, blur, dilate, erode, mean, resize, spread
from ..boost_core.outlines import colour_separator

# Channels at a half, a quarter, an eighth and a sixteenth of the size.
WIDTHS = (24, 40, 64, 80)
# A pixel may move towards the base or the detail, and its relief at these scales may be raised or flattened.
SCALES = (3, 10)
MOVES = 2 + len(SCALES)
# The network sees everything relative to the rise of depth within this radius.
RADIUS = 8
FEATURES = MOVES + 5
# Local relief below this, in the crop's standard deviations, is seen as faint instead of being amplified.
RELIEF_FLOOR = 0.03


def _block(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU(inplace=True))


class MergeNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        pairs = list(pairwise(WIDTHS))
        self.stem = _block(FEATURES, WIDTHS[0])
        self.down = nn.ModuleList(nn.Sequential(_block(fine, wide, 2), _block(wide, wide)) for fine, wide in pairs)
        self.narrow = nn.ModuleList(nn.Conv2d(wide, fine, 1) for fine, wide in pairs)
        self.up = nn.ModuleList(_block(fine, fine) for fine, _ in pairs)
        self.correction = nn.Conv2d(WIDTHS[0], MOVES, 3, padding=1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, a=0.5)
        for tensor in self.correction.parameters():
            nn.init.zeros_(tensor)

    def forward(self, patches: PatchBatch) -> Merged:
        matched = match(patches)
        corrected = self.correct(matched.base, matched.detail, matched.merged, patches.colour)
        return Merged(mean(patches.base) + spread(patches.base) * corrected, matched.trust)

    def correct(self, base: Tensor, detail: Tensor, merged: Tensor, colour: Tensor) -> Tensor:
        """The maps are standardised, as the closed form leaves them."""
        size = Size.of(merged.shape)
        far, near = erode(merged, RADIUS), dilate(merged, RADIUS)
        moves = torch.cat([base, detail, *(blur(merged, scale) for scale in SCALES)], 1) - merged
        half = size.scaled(0.5)
        relief, small = resize(near - far, half) + RELIEF_FLOOR, resize(colour, half)
        plane = resize(colour_separator(merged, far, near, resize(small, size.scaled(0.25)), 1.5), half)
        vote = ((plane[:, :3] * small).sum(1, keepdim=True) + plane[:, 3:]).clamp(-1, 1)
        contrast = (4 * (small - blur(small, 4))).tanh()
        features = torch.cat([(resize(moves, half) / relief).clamp(-2, 2), relief.log() / 2, 2 * vote, contrast], 1)
        # Smooth, bounded weights: the last step to full size places edges, and a network that tried made them ring.
        weights = resize(blur(self._weights(features).float().tanh(), 0.7), size)
        return merged + (weights * moves).sum(1, keepdim=True)

    def _weights(self, features: Tensor) -> Tensor:
        skips = [self.stem(features.contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            skips.append(down(skips[-1]))
        path = skips.pop()
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            skip = skips.pop()
            path = up(skip + F.interpolate(narrow(path), skip.shape[2:], mode="bilinear"))
        return self.correction(path)
