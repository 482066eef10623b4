"""The architecture of the paper's merge network, for users who hold its academic-only weights."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from ..boost_core.merging import PatchBatch
from ..boost_core.ops import Size, fit, resize, stretch

SIDE = Size(1024, 1024)
WIDTHS = (64, 128, 256, 512, 512, 512, 512, 512, 512, 512)
LEVELS = len(WIDTHS)


class PaperUNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.down, self.up = nn.ModuleList(), nn.ModuleList()
        for level, width in enumerate(WIDTHS):
            outer = WIDTHS[level - 1]
            self.down.append(nn.Conv2d(outer if level else 2, width, 4, 2, 1, bias=False))
            with_skip = width if level == LEVELS - 1 else 2 * width
            self.up.append(nn.ConvTranspose2d(with_skip, outer if level else 1, 4, 2, 1, bias=level == 0))

    def generate(self, pair: Tensor) -> Tensor:
        """(N, 2, 1024, 1024) to (N, 1, 1024, 1024), all in -1..1."""
        skips: list[Tensor] = []
        for down in self.down:
            skips.append(down(F.leaky_relu(skips[-1], 0.2) if skips else pair))
        path = skips.pop()
        for up in reversed(self.up):
            path = up(path.relu())
            if skips:
                path = torch.cat([skips.pop(), path], 1)
        return path.tanh()

    def forward(self, patches: PatchBatch) -> Tensor:
        pairs = stretch(resize(torch.cat([patches.base, patches.detail], 1), SIDE)) * 2 - 1
        merged = torch.cat([self.generate(pair) for pair in pairs.split(1)])
        return fit(resize(merged, Size.of(patches.base.shape)), patches.base)


def renamed(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """The published file nests each level inside the one above."""
    names = {"model.model.0": "down.0", "model.model.3": "up.0"}
    for level in range(1, LEVELS):
        block = "model.model.1" + ".model.3" * (level - 1)
        names[f"{block}.model.1"] = f"down.{level}"
        names[f"{block}.model.{3 if level == LEVELS - 1 else 5}"] = f"up.{level}"
    parts = {key: key.rpartition(".") for key in tensors}
    return {f"{names.get(layer, layer)}.{leaf}": tensors[key] for key, (layer, _, leaf) in parts.items()}
