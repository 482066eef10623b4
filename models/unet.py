"""The small U-Net that both of our own networks are built on."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# Channels at the input's size, and at a half, a quarter and an eighth of it.
WIDTHS = (24, 40, 64, 80)


def _block(inputs: int, outputs: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.ReLU(inplace=True))


class UNet(nn.Module):
    """Its output is zero until it is trained."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        pairs = list(pairwise(WIDTHS))
        self.stem = _block(inputs, WIDTHS[0])
        self.down = nn.ModuleList(nn.Sequential(_block(fine, wide, 2), _block(wide, wide)) for fine, wide in pairs)
        self.narrow = nn.ModuleList(nn.Conv2d(wide, fine, 1) for fine, wide in pairs)
        self.up = nn.ModuleList(_block(fine, fine) for fine, _ in pairs)
        self.correction = nn.Conv2d(WIDTHS[0], outputs, 3, padding=1)
        for layer in self.modules():
            # On the meta device, where stored weights follow, this would import a compiler for over a second.
            if isinstance(layer, nn.Conv2d) and not layer.weight.is_meta:
                nn.init.kaiming_normal_(layer.weight, a=0.5)
        for tensor in self.correction.parameters():
            nn.init.zeros_(tensor)

    def run(self, features: Tensor) -> Tensor:
        skips = [self.stem(features.contiguous(memory_format=torch.channels_last))]
        for down in self.down:
            skips.append(down(skips[-1]))
        path = skips.pop()
        for narrow, up in zip(reversed(self.narrow), reversed(self.up), strict=True):
            skip = skips.pop()
            path = up(skip + F.interpolate(narrow(path), skip.shape[2:], mode="bilinear"))
        return self.correction(path).float().contiguous()
