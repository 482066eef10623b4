"""Grain. Blurring removes it and a lens does not, so it is measured, and put back where it was lost."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import torch
from einops import rearrange
from torch import Tensor

from ..ops import TINY, Size, blur, cell_means, dilate, luma, resize

# Grain is measured in blocks of this side, at most this many along each side of the picture.
BLOCK = 16
MAX_BLOCKS = 64
# It is what this share of them, the flattest, hold. Clipped blocks have none, and do not count.
FLATTEST = 0.2
UNCLIPPED = (0.03, 0.95)
MIN_STRENGTH = 0.3 / 255  # Anything weaker is the rounding to eight bits.
MAX_STRENGTH = 0.04  # Anything stronger is texture.
# Grain is what a blur of this sigma removes. Its coarseness is matched among white noise under these blurs.
SIGMA = 1.2
COARSENESS = (0.3, 0.5, 0.7, 1.0)
SQUARE = 32  # New grain is pieced together from squares of this side...
SHEET = 384  # ...out of one sheet of this.


class Grain(NamedTuple):
    """strength: its deviation in sRGB. Noise under a blur of `sigma`, times `gain`, has a strength of 1."""

    strength: float
    sigma: float
    gain: float


def measure_grain(image: Tensor, to_srgb: Callable[[Tensor], Tensor]) -> Grain | None:
    """`to_srgb` turns (N, C, h, w) parts of the (H, W, C) image into three channels of sRGB in 0..1."""
    if min(image.shape[:2]) < BLOCK:
        return None
    down, across = (max(BLOCK, side // MAX_BLOCKS) for side in image.shape[:2])
    blocks = rearrange(image.unfold(0, BLOCK, down).unfold(1, BLOCK, across), "row column c y x -> (row column) c y x")
    grey = luma(to_srgb(blocks)).cpu()
    level = grey.mean((1, 2, 3))
    grey = grey[(level > UNCLIPPED[0]) & (level < UNCLIPPED[1])]
    if not len(grey):
        return None
    flattest = _detail(grey).square().mean((1, 2, 3)).argsort()[: max(1, round(FLATTEST * len(grey)))]
    strength, roughness = _strength_and_roughness(grey[flattest])
    if strength < MIN_STRENGTH:
        return None
    kinds = _kinds()
    sigma = min(kinds, key=lambda each: abs(kinds[each][1] - roughness))
    return Grain(min(strength, MAX_STRENGTH), sigma, 1 / kinds[sigma][0])


def lost_grain(sharp: Tensor, blurred: Tensor, grain: Grain, seed: int) -> Tensor:
    """(1, 1, H, W): fresh grain that makes up what (1, 3, H, W) sRGB `blurred` has lost of `sharp`'s."""
    size = Size.of(sharp.shape)
    greys = torch.cat([luma(each).clamp_(0, 1) for each in (sharp, blurred)], 1)
    energies = cell_means(blur(greys, SIGMA).sub_(greys).square_(), BLOCK // 2)
    before, after = energies.clamp_(max=grain.strength**2).split(1, 1)
    # The most that is left nearby counts, so that none is added beside what stayed sharp.
    amount = (before - dilate(after, 1)).clamp_(min=0).sqrt_().mul_(grain.gain)
    return _noise(size, grain.sigma, seed, sharp.device) * resize(amount, size)


def _noise(size: Size, sigma: float, seed: int, device: torch.device) -> Tensor:
    """Squares cut at random from one sheet, as video codecs make grain. A seed gives the same on every device."""
    generator = torch.Generator().manual_seed(seed)
    sheet = blur(torch.randn(1, 1, SHEET, SHEET, generator=generator), sigma)
    rows, columns = (-(-side // SQUARE) for side in size)
    corners = torch.randint(SHEET - SQUARE, (2, rows, columns), generator=generator)
    sheet, corners = torch.cat([sheet.flatten(), corners.flatten()]).to(device).split([SHEET**2, corners.numel()])
    tops, lefts = corners.view(2, rows, columns).long()
    squares = sheet.view(SHEET, SHEET).unfold(0, SQUARE, 1).unfold(1, SQUARE, 1)[tops, lefts]
    return rearrange(squares, "row column y x -> 1 1 (row y) (column x)")[..., : size.height, : size.width]


def _detail(blocks: Tensor) -> Tensor:
    return (blocks - blur(blocks, SIGMA))[..., 2:-2, 2:-2]


def _strength_and_roughness(blocks: Tensor) -> tuple[float, float]:
    detail = _detail(blocks)
    strength = detail.square().mean().sqrt().item()
    return strength, detail.diff().square().mean().sqrt().item() / (strength + TINY)


@cache
def _kinds() -> dict[float, tuple[float, float]]:
    noise = torch.randn(64, 1, BLOCK, BLOCK, generator=torch.Generator().manual_seed(0))
    return {sigma: _strength_and_roughness(blur(noise, sigma)) for sigma in COARSENESS}
