"""The convolutional networks of the paper and its reproduction: MiDaS v2, SGR and LeReS.

Attribute names and the positions inside each Sequential follow the published files' keys.
"""

import re

import torch.nn.functional as F
from torch import Tensor, nn
from torchvision.models import resnet50, resnext101_32x8d

from .checkpoint import load_strictly
from .network import Body

STAGE_WIDTHS = (256, 512, 1024, 2048)
WIDTH = 256
RENAMES = (
    (r"^pretrained\.layer1\.0\.", "encoder.conv1."),
    (r"^pretrained\.layer1\.1\.", "encoder.bn1."),
    (r"^pretrained\.layer1\.4\.", "encoder.layer1."),
    (r"^pretrained\.|^depth_model\.encoder_modules\.encoder\.", "encoder."),
    (r"^scratch\.|^depth_model\.decoder_modules\.", "decoder."),
)


def _conv(inputs: int, outputs: int, bias: bool = True) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1, bias=bias)


def _double(values: Tensor) -> Tensor:
    return F.interpolate(values, scale_factor=2, mode="bilinear", align_corners=True)


class MidasUnit(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.conv2 = _conv(WIDTH, WIDTH), _conv(WIDTH, WIDTH)

    def forward(self, values: Tensor) -> Tensor:
        values = values.relu()
        return values + self.conv2(self.conv1(values).relu())


class MidasDecoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        for stage, width in enumerate(STAGE_WIDTHS, 1):
            self.add_module(f"layer{stage}_rn", _conv(width, WIDTH, bias=False))
            units = nn.ModuleDict({"resConfUnit1": MidasUnit(), "resConfUnit2": MidasUnit()})
            self.add_module(f"refinenet{stage}", units)
        double = nn.Upsample(scale_factor=2, mode="bilinear")
        self.output_conv = nn.Sequential(
            _conv(WIDTH, 128), double, _conv(128, 32), nn.ReLU(), nn.Conv2d(32, 1, 1), nn.ReLU()
        )

    def forward(self, stages: list[Tensor]) -> Tensor:
        path = self.get_submodule("layer4_rn")(stages[3])
        for stage in (4, 3, 2, 1):
            if stage < 4:
                skip = self.get_submodule(f"layer{stage}_rn")(stages[stage - 1])
                path = path + self.get_submodule(f"refinenet{stage}.resConfUnit1")(skip)
            path = _double(self.get_submodule(f"refinenet{stage}.resConfUnit2")(path))
        return self.output_conv(path)


class TransformBlock(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.conv1 = _conv(inputs, outputs)
        self.conv_branch = nn.Sequential(
            nn.Identity(), _conv(outputs, outputs), nn.BatchNorm2d(outputs), nn.ReLU(), _conv(outputs, outputs)
        )

    def forward(self, values: Tensor) -> Tensor:
        values = self.conv1(values).relu()
        return (values + self.conv_branch(values)).relu()


class RankingDecoder(nn.Module):
    """SGR's decoder, which LeReS shares."""

    def __init__(self) -> None:
        super().__init__()
        self.conv, self.conv1 = TransformBlock(STAGE_WIDTHS[3], 512), _conv(512, WIDTH)
        for stage, width in enumerate(STAGE_WIDTHS[:3]):
            blocks = nn.ModuleDict({"ftb1": TransformBlock(width, WIDTH), "ftb2": TransformBlock(WIDTH, WIDTH)})
            self.add_module(f"ffm{stage}", blocks)
        head = nn.Sequential(_conv(WIDTH, 128), nn.BatchNorm2d(128), nn.ReLU(), _conv(128, 1))
        self.outconv = nn.ModuleDict({"adapt_conv": head})

    def forward(self, stages: list[Tensor]) -> Tensor:
        path = _double(self.conv1(self.conv(stages[3])))
        for stage in (2, 1, 0):
            path = path + self.get_submodule(f"ffm{stage}.ftb1")(stages[stage])
            path = _double(self.get_submodule(f"ffm{stage}.ftb2")(path))
        return _double(self.outconv["adapt_conv"](path))


class ResNetBody(Body):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.encoder = resnet50() if name == "sgr" else resnext101_32x8d()
        del self.encoder.fc
        self.decoder = MidasDecoder() if name == "midas-v2" else RankingDecoder()

    def forward(self, inputs: Tensor) -> Tensor:
        encoder = self.encoder
        stages = [encoder.maxpool(encoder.bn1(encoder.conv1(inputs)).relu())]
        for layer in (encoder.layer1, encoder.layer2, encoder.layer3, encoder.layer4):
            stages.append(layer(stages[-1]))
        return self.decoder(stages[1:])[:, 0]


def from_tensors(name: str, tensors: dict[str, Tensor]) -> ResNetBody:
    for old, new in RENAMES:
        tensors = {re.sub(old, new, key): tensor for key, tensor in tensors.items()}
    body = ResNetBody(name)
    load_strictly(body, tensors)
    return body
