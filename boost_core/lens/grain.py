"""Grain. Blurring removes it and a lens does not, so it is measured, and put back where it was lost."""

from collections.abc import Callable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from einops import rearrange
from torch import Tensor

from ..ops import TINY, Size, blur, dilate, luma, resize

# Grain is measured in blocks of this side, at most this many along each side of the picture.
BLOCK = 16
MAX_BLOCKS = 64
# It is what this share of them, the flattest, hold. Clipped blocks have none, and do not count.
FLATTEST = 0.2
UNCLIPPED = (0.03, 0.95)
# Anything weaker than the first is the rounding to eight bits, and anything stronger than the second is texture.
MIN_STRENGTH, MAX_STRENGTH = 0.3 / 255, 0.04
# Grain is what a blur of this sigma removes. Its coarseness is matched among white noise under these blurs.
SIGMA = 1.2
COARSENESS = (0.3, 0.5, 0.7, 1.0)


class Grain(NamedTuple):
    """strength: its deviation in sRGB. Noise under a blur of `sigma`, times `gain`, has a strength of 1."""

    strength: float
    sigma: float
    gain: float


def measure_grain(image: Tensor, to_srgb: Callable[[Tensor], Tensor]) -> Grain | None:
    """`to_srgb` turns any part of the (H, W, C) image into (..., 3) sRGB in 0..1."""
    if min(image.shape[:2]) < BLOCK:
        return None
    down, across = (max(BLOCK, side // MAX_BLOCKS) for side in image.shape[:2])
    blocks = rearrange(image.unfold(0, BLOCK, down).unfold(1, BLOCK, across), "row column c y x -> (row column) y x c")
    grey = luma(rearrange(to_srgb(blocks), "block y x c -> block c y x")).cpu()
    level = grey.mean((1, 2, 3))
    grey = grey[(level > UNCLIPPED[0]) & (level < UNCLIPPED[1])]
    if not len(grey):
        return None
    flattest = _detail(grey).square().mean((1, 2, 3)).argsort()[: max(1, round(FLATTEST * len(grey)))]
    strength, roughness = _strength_and_roughness(grey[flattest])
    if strength < MIN_STRENGTH:
        return None
    noise = torch.randn(64, 1, BLOCK, BLOCK, generator=torch.Generator().manual_seed(0))
    kinds = {sigma: _strength_and_roughness(blur(noise, sigma)) for sigma in COARSENESS}
    sigma = min(kinds, key=lambda each: abs(kinds[each][1] - roughness))
    return Grain(min(strength, MAX_STRENGTH), sigma, 1 / kinds[sigma][0])


def lost_grain(sharp: Tensor, blurred: Tensor, grain: Grain, seed: int) -> Tensor:
    """(H, W, 1): fresh grain that makes up what (H, W, 3) sRGB `blurred` has lost of `sharp`'s."""
    size = Size(*sharp.shape[:2])
    greys = torch.cat([luma(rearrange(each, "h w c -> 1 c h w")) for each in (sharp, blurred)], 1)
    energies = F.avg_pool2d((greys - blur(greys, SIGMA)).square_(), BLOCK // 2, ceil_mode=True)
    before, after = energies.clamp(max=grain.strength**2).split(1, 1)
    # The most that is left nearby counts, so that none is added beside what stayed sharp.
    amount = resize((before - dilate(after, 1)).clamp(min=0).sqrt(), size) * grain.gain
    noise = torch.randn(1, 1, *size, generator=torch.Generator().manual_seed(seed)).to(sharp.device)
    return (blur(noise, grain.sigma) * amount)[0, 0, ..., None]


def _detail(blocks: Tensor) -> Tensor:
    return (blocks - blur(blocks, SIGMA))[..., 2:-2, 2:-2]


def _strength_and_roughness(blocks: Tensor) -> tuple[float, float]:
    detail = _detail(blocks)
    strength = detail.square().mean().sqrt().item()
    return strength, detail.diff().square().mean().sqrt().item() / (strength + TINY)
