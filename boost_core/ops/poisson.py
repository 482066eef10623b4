"""From a map to the rises between its pixels, and back."""

import math
from functools import lru_cache

import torch
from scipy import fft
from torch import Tensor


def rise(values: Tensor, axis: int, wraps: bool = False) -> Tensor:
    """To the next pixel. After the last comes the first, or itself."""
    return values.diff(dim=axis, append=values.narrow(axis, 0 if wraps else -1, 1))


def integrate(
    down: Tensor, across: Tensor, wraps: tuple[bool, bool] = (False, False), reach: float = math.inf
) -> Tensor:
    """The (H, W) map whose rises are closest to these, and which fades to 0 over `reach` pixels.

    That is the screened Poisson equation. It is solved in the basis where the Laplacian only scales each wave.
    """
    spectrum = down + across
    for axis, rises in enumerate((down, across)):
        spectrum.sub_(rises.roll(1, axis))
    for axis, periodic in enumerate(wraps):
        spectrum = (_hartley if periodic else _cosine)(spectrum, axis)
    rows, columns = (_eigenvalues(*each, down.device) for each in zip(down.shape, wraps, strict=True))
    spectrum /= rows[:, None] + (columns - reach**-2)
    spectrum[0, 0] = 0
    for axis, periodic in enumerate(wraps):
        spectrum = (_hartley if periodic else _inverse_cosine)(spectrum, axis)
    return spectrum


def _hartley(values: Tensor, axis: int) -> Tensor:
    """Its own inverse."""
    waves = torch.fft.fft(values, dim=axis, norm="ortho")
    return waves.real - waves.imag


def _cosine(values: Tensor, axis: int) -> Tensor:
    """Torch has no cosine transform. On a CPU, SciPy's is six times as fast as going through Fourier's."""
    if values.is_cpu:
        return torch.from_numpy(fft.dct(values.numpy(), axis=axis, overwrite_x=True, workers=torch.get_num_threads()))
    length = values.shape[axis]
    waves = torch.fft.rfft(values.movedim(axis, 1), 2 * length)[:, :-1]
    return (waves * _half_pixel_shift(length, -1, values.device)).real.movedim(1, axis)


def _inverse_cosine(values: Tensor, axis: int) -> Tensor:
    if values.is_cpu:
        return torch.from_numpy(fft.idct(values.numpy(), axis=axis, overwrite_x=True, workers=torch.get_num_threads()))
    length = values.shape[axis]
    waves = values.movedim(axis, 1) * _half_pixel_shift(length, 1, values.device)
    return 2 * torch.fft.irfft(waves, 2 * length)[:, :length].movedim(1, axis)


@lru_cache(maxsize=32)
def _eigenvalues(length: int, periodic: bool, device: torch.device) -> Tensor:
    angles = torch.arange(length, device=device) * (math.pi / length / (1 if periodic else 2))
    return -4 * angles.sin().square()


@lru_cache(maxsize=32)
def _half_pixel_shift(length: int, direction: int, device: torch.device) -> Tensor:
    angles = torch.arange(length, device=device) * (direction * math.pi / 2 / length)
    return torch.polar(torch.ones_like(angles), angles)
