"""sRGB's curve."""

from torch import Tensor

KNEE = 0.04045


def decode(srgb: Tensor) -> Tensor:
    """The straight part up to the knee, plus the curved part beyond it."""
    curved = _power(srgb.clamp(min=KNEE).add_(0.055).div_(1.055), 2.4).sub_(((KNEE + 0.055) / 1.055) ** 2.4)
    return curved.add_(srgb.clamp(max=KNEE), alpha=1 / 12.92)


def encode(light: Tensor) -> Tensor:
    knee = KNEE / 12.92
    curved = _power(light.clamp(min=knee), 1 / 2.4).sub_(knee ** (1 / 2.4)).mul_(1.055)
    return curved.add_(light.clamp(max=knee), alpha=12.92)


def _power(values: Tensor, exponent: float) -> Tensor:
    """Of positive values, in place. On a CPU this is several times faster than `pow`."""
    return values.log_().mul_(exponent).exp_() if values.is_cpu else values.pow_(exponent)
