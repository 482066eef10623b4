"""The size in pixels that a latent stands for."""

from typing import Any

from ..boost_core.errors import DepthBoostError
from ..boost_core.ops import Size

# Pixels for each cell, by the number of axes and of channels, for the host's latents that do not state theirs.
RATIOS = {
    (4, 3): 1,  # Chroma Radiance, and other models that work on pixels
    (4, 64): 32,  # Hunyuan Image
    (4, 128): 16,  # Flux 2
    (5, 24): 16,  # MiniMax H3
    (5, 32): 16,  # Hunyuan Video 1.5
    (5, 48): 16,  # Wan 2.2
    (5, 64): 16,  # Hunyuan Image's refiner
    (5, 128): 32,  # LTX Video
}
USUAL_RATIO = 8


def latent_size(latent: dict[str, Any], ratio: float = 0) -> Size:
    """Without a `ratio`, by the latent's own."""
    shape = latent["samples"].shape
    if len(shape) < 4 or latent.get("type") == "audio":
        raise DepthBoostError("This latent is not of a picture or a video. Wire another, or set width and height.")
    known = latent.get("downscale_ratio_spacial") or RATIOS.get((len(shape), shape[1]), USUAL_RATIO)
    return Size.of(shape).scaled(ratio or known)
