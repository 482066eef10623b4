"""From a map to the rises between its pixels, and back."""

import math
from functools import lru_cache

import torch
from torch import Tensor

from .strips import in_strips


def rise(values: Tensor, axis: int, wraps: bool = False) -> Tensor:
    """To the next pixel. After the last comes the first, or itself."""
    return values.diff(dim=axis, append=values.narrow(axis, 0 if wraps else -1, 1))


def integrate(
    down: Tensor, across: Tensor, wraps: tuple[bool, bool] = (False, False), reach: float = math.inf
) -> Tensor:
    """The (H, W) map whose rises are closest to these, and which fades to 0 over `reach` pixels.

    That is the screened Poisson equation. It is solved in the basis where the Laplacian only scales each wave.
    """
    spectrum = down - down.roll(1, 0) + across - across.roll(1, 1)
    scales = []
    for periodic in wraps[::-1]:
        scales.append(_eigenvalues(spectrum.shape[1], periodic, down.device))
        spectrum = in_strips(_hartley if periodic else _cosine, spectrum, axis=0).T.contiguous()
    spectrum /= scales[1][:, None] + (scales[0] - reach**-2)
    spectrum[0, 0] = 0
    for periodic in wraps[::-1]:
        spectrum = in_strips(_hartley if periodic else _inverse_cosine, spectrum, axis=0).T.contiguous()
    return spectrum


def _hartley(rows: Tensor) -> Tensor:
    """Its own inverse."""
    waves = torch.fft.fft(rows, norm="ortho")
    return waves.real - waves.imag


def _cosine(rows: Tensor) -> Tensor:
    return (torch.fft.rfft(rows, 2 * rows.shape[1])[:, :-1] * _half_pixel_shift(rows.shape[1], -1, rows.device)).real


def _inverse_cosine(rows: Tensor) -> Tensor:
    length = rows.shape[1]
    return 2 * torch.fft.irfft(rows * _half_pixel_shift(length, 1, rows.device), 2 * length)[:, :length]


@lru_cache(maxsize=32)
def _eigenvalues(length: int, periodic: bool, device: torch.device) -> Tensor:
    angles = torch.arange(length, device=device) * (math.pi / length / (1 if periodic else 2))
    return -4 * angles.sin().square()


@lru_cache(maxsize=32)
def _half_pixel_shift(length: int, direction: int, device: torch.device) -> Tensor:
    angles = torch.arange(length, device=device) * (direction * math.pi / 2 / length)
    return torch.polar(torch.ones_like(angles), angles)
