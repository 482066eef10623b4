"""Depth of field."""

from typing import cast

from ..boost_core.depth_map import DepthMap
from ..boost_core.lens import GRAIN, ROUND, Aperture, Defocused, Focus, Lens, develop, expose, expose_in_pixels
from ..boost_core.ops import Array
from ..models.outline_network import find_outlines
from .arrays import SameArray


def defocus(
    image: SameArray,
    inverse_depth: Array,
    focus: float,
    scale: float,
    input_is_linear: bool = False,
    *,
    sharp_zone: float = 0,
    aperture: Aperture = ROUND,
    highlight_gain: float = 0,
    highlight_recovery: float = 1,
    near_blur: float = 1,
    far_blur: float = 1,
    matte: Array | None = None,
    keep_matte_sharp: bool = False,
    wrap: str = "none",
) -> SameArray:
    """Blurs an (H, W, 3 or 4) image by a radius of scale x |inverse_depth - focus| pixels, on the image's device.

    sharp_zone: the width, in the depth's units, of the zone around the focus that stays sharp.
    highlight_recovery: how much of their light clipped highlights get back. Linear input has lost none.
    highlight_gain: brightens lights further as they blur.
    near_blur, far_blur: multiply the radius in front of the focus, and behind it.
    matte: the subject's true alpha, white on the subject. keep_matte_sharp: all of it stays sharp.
    wrap: x for a 360 photo, xy for a tiling texture. The blur then crosses those borders, and leaves no seam.
    The result is an array or a tensor as the image is, of the same integer type or else float32.
    """
    lens = Lens(
        sharp_zone,
        aperture,
        highlight_gain,
        input_is_linear,
        highlight_recovery,
        near_blur,
        far_blur,
        keep_matte_sharp,
        wrap=wrap,
    )
    exposure = expose_in_pixels(image, inverse_depth, focus, scale, lens, matte, find_outlines)
    return cast(SameArray, develop(exposure, image).image)


def depth_of_field(
    image: Array,
    depth: DepthMap | Array,
    focus: Focus = 0.9,
    blur: float = 1,
    *,
    sharp_zone: float = 0.05,
    input_is_linear: bool = False,
    aperture: Aperture = ROUND,
    highlight_gain: float = 0,
    highlight_recovery: float = 1,
    near_blur: float = 1,
    far_blur: float = 1,
    matte: Array | None = None,
    keep_matte_sharp: bool = False,
    grain: float = GRAIN,
    seed: int = 0,
    wrap: str = "none",
) -> Defocused:
    """`defocus` in an artist's units, which look the same at any resolution, and with the photo's grain.

    focus: from 0 (far) to 1 (near) of the map's range; a point (x, y) in 0..1 from the top left; or a mask.
    blur: the radius of whatever lies the whole range away from the focus, as a percentage of the image's long side.
    sharp_zone: as a share of the range.
    grain: the share of the photo's grain that is put back where blur removed it. Give each frame its own `seed`.
    """
    lens = Lens(
        sharp_zone,
        aperture,
        highlight_gain,
        input_is_linear,
        highlight_recovery,
        near_blur,
        far_blur,
        keep_matte_sharp,
        grain,
        seed,
        wrap,
    )
    return develop(expose(image, depth, focus, blur, lens, matte, find_outlines), image)
