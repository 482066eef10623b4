"""Our merge network: a small U-Net that corrects the closed-form merge.

It outputs no depth of its own, only weights on differences between maps that it is given. So it is unaffected by
their scale and shift, cannot put relief on a flat surface, and is the closed form exactly while its last layer is zero.
"""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..boost_core.closed_form import match
from ..boost_core.filters import blur, dilate, erode, mean, resize, spread
from ..boost_core.geometry import Size
from ..boost_core.merge import Crops, Merged
from ..boost_core.snap import colour_separator

# Channels at a half, a quarter, an eighth and a sixteenth of the size.
WIDTHS = (32, 48, 64, 80)
# The near and far values within these radii are where a pixel may move to.
RADII = (2, 8)
MOVES = 2 + 2 * len(RADII)
FEATURES = MOVES + 5
# Local relief below this, in the crop's standard deviations, is seen as faint instead of being amplified.
RELIEF_FLOOR = 0.03


def _block(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU(inplace=True))


class MergeNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        pairs = list(pairwise(WIDTHS))
        self.stem = nn.Sequential(nn.Conv2d(FEATURES, WIDTHS[0], 4, 2, 1), nn.ReLU(inplace=True))
        self.down = nn.ModuleList(nn.Sequential(_block(fine, wide, 2), _block(wide, wide)) for fine, wide in pairs)
        self.narrow = nn.ModuleList(nn.Conv2d(wide, fine, 1) for fine, wide in pairs)
        self.up = nn.ModuleList(_block(fine, fine) for fine, _ in pairs)
        self.correction = nn.Conv2d(WIDTHS[0], 4 * MOVES, 3, padding=1)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, a=0.5)
        for tensor in self.correction.parameters():
            nn.init.zeros_(tensor)

    def forward(self, crops: Crops) -> Merged:
        matched = match(crops)
        corrected = self.correct(matched.base, matched.detail, matched.merged, crops.colour)
        return Merged(mean(crops.base) + spread(crops.base) * corrected, matched.trust)

    def correct(self, base: Tensor, detail: Tensor, merged: Tensor, colour: Tensor) -> Tensor:
        """The maps are standardised, as the closed form leaves them."""
        size = Size.of(merged.shape)
        bounds = [extreme(merged, radius) for radius in RADII for extreme in (erode, dilate)]
        moves = torch.cat([base, detail, *bounds], 1) - merged
        far, near = bounds[-2:]
        relief = near - far + RELIEF_FLOOR
        plane = resize(colour_separator(merged, far, near, resize(colour, size.scaled(0.25)), 1.5), size)
        vote = ((plane[:, :3] * colour).sum(1, keepdim=True) + plane[:, 3:]).clamp(-1, 1)
        contrast = (4 * (colour - blur(colour, 8))).tanh()
        features = torch.cat([(moves / relief).clamp(-2, 2), relief.log() / 2, 2 * vote, contrast], 1)
        weights = self._weights(F.pad(features, (0, size.width % 2, 0, size.height % 2), mode="replicate"))
        return merged + (weights[..., : size.height, : size.width].float() * moves).sum(1, keepdim=True)

    def _weights(self, features: Tensor) -> Tensor:
        skips = [self.stem(features.contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            skips.append(down(skips[-1]))
        path = skips.pop()
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            skip = skips.pop()
            path = up(skip + F.interpolate(narrow(path), skip.shape[2:], mode="bilinear"))
        return F.pixel_shuffle(self.correction(path), 2)
