"""Depth of field's public functions: units, colour and focus."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..depth_map import DepthMap, as_depth_map
from ..errors import DepthBoostError, check_range
from ..ops import (
    TINY,
    Array,
    Size,
    as_batch,
    as_masks,
    as_tensor,
    as_unit_floats,
    check_finite,
    check_levels,
    in_strips,
    like,
    resize,
    resize_depth,
    smoothstep,
    white_level,
)
from ..outlines import harden
from .aperture import Aperture
from .layers import SHARP_RADIUS, blur_layers

MAX_BLUR_PERCENT = 10
# Highlight gain acts on linear values that rise through this range, where a camera starts to clip.
HIGHLIGHTS = (0.6, 1.0)
# Estimated steps are up to this wide on each side: in pixels, or as a share of the short side if that is more.
STEP_RADIUS = 5
STEP_SHARE = 1 / 400
# A point's focus is the median over this share of the short side around it, so a click on an edge picks one side.
POINT_SHARE = 0.004
ROUND = Aperture()


class Defocused(NamedTuple):
    """The image, and (H, W) from 0 to 1 how sharp each pixel stayed."""

    image: Array
    in_focus: Array


@torch.no_grad()
def defocus(
    image: Array,
    inverse_depth: Array,
    focus: float,
    scale: float,
    input_is_linear: bool = False,
    *,
    sharp_zone: float = 0,
    aperture: Aperture = ROUND,
    highlight_gain: float = 0,
) -> Array:
    """Blurs an (H, W, 3 or 4) image by a radius of scale x |inverse_depth - focus| pixels, on the image's device.

    sharp_zone: the width, in the depth's units, of the zone around the focus that stays sharp.
    The result is an array or a tensor as the image is, of the same integer type or else float32.
    """
    check_range("highlight_gain", highlight_gain, 0, 100)
    for name, value in (("scale", scale), ("sharp_zone", sharp_zone), ("the size of focus", abs(focus))):
        check_range(name, value, 0, 1e12)
    source = _one_image(image)
    pixels, depth = as_unit_floats(source), as_tensor(inverse_depth).to(source.device, torch.float32)
    depth = depth[..., 0] if depth.shape[2:] == (1,) else depth
    if depth.shape != pixels.shape[:2]:
        raise DepthBoostError(
            f"Expected depth shaped {tuple(pixels.shape[:2])}, as the image is; received {tuple(depth.shape)}."
        )
    check_finite(pixels, "image")
    check_finite(depth, "depth map")
    depth = harden(depth[None, None], max(STEP_RADIUS, round(STEP_SHARE * min(depth.shape))))[0, 0]
    radius = blur_radius(depth, focus, scale, sharp_zone).clamp_(-max(depth.shape), max(depth.shape))
    result = _expose(pixels, radius, input_is_linear, aperture, highlight_gain)
    if white_level(source) > 1:
        result = result.clamp_(0, 1).mul_(white_level(source)).round_().to(source.dtype)
    result = result.reshape(image.shape).contiguous()
    return like(image, result)


def depth_of_field(
    image: Array,
    depth: DepthMap | Array,
    focus: float | tuple[float, float] | Array = 0.9,
    blur: float = 1,
    *,
    sharp_zone: float = 0.05,
    aperture: Aperture = ROUND,
    highlight_gain: float = 0,
    input_is_linear: bool = False,
) -> Defocused:
    """`defocus` in an artist's units, which look the same at any resolution.

    focus: from 0 (far) to 1 (near) of the map's range; a point (x, y) in 0..1 from the top left; or a mask.
    blur: the radius at the opposite end of the range, as a percentage of the image's long side.
    sharp_zone: as a share of the range.
    """
    check_range("blur", blur, 0, MAX_BLUR_PERCENT)
    check_range("sharp_zone", sharp_zone, 0, 1)
    source = _one_image(image)
    size = Size(*source.shape[:2])
    depth = as_depth_map(depth, size)
    depth.check_image(size)
    values = resize_depth(depth.normalised().clamp_(0, 1)[None, None].to(source.device), size)[0, 0]
    plane, scale = _focus_value(values, focus), blur / 100 * max(size)
    result = defocus(
        image,
        values,
        plane,
        scale,
        input_is_linear,
        sharp_zone=sharp_zone,
        aperture=aperture,
        highlight_gain=highlight_gain,
    )
    # A blur of a thousandth of the picture is about what the eye notices.
    in_focus = 1 - smoothstep(blur_radius(values, plane, scale, sharp_zone).abs_(), 0, max(size) / 1000 + SHARP_RADIUS)
    return Defocused(result, like(image, in_focus))


def blur_radius(depth: Tensor, focus: float, scale: float, sharp_zone: float) -> Tensor:
    return torch.nn.functional.softshrink(depth - focus, sharp_zone / 2).mul_(scale)


def _one_image(image: Array) -> Tensor:
    batch = as_batch(image)
    if len(batch) != 1:
        raise DepthBoostError(f"Expected one image shaped (H, W, 3); received a batch of {len(batch)}.")
    check_levels(batch, "image")
    return batch[0]


def _focus_value(values: Tensor, focus: float | tuple[float, float] | Array) -> float:
    size = Size.of(values.shape)
    if isinstance(focus, tuple | list):
        for name, share in zip("xy", focus, strict=True):
            check_range(f"the focus point's {name}", share, 0, 1)
        x, y = (round(share * (side - 1)) for share, side in zip(focus, size[::-1], strict=True))
        radius = round(POINT_SHARE * min(size))
        return values[max(0, y - radius) : y + radius + 1, max(0, x - radius) : x + radius + 1].median().item()
    if isinstance(focus, int | float) or not focus.ndim:
        check_range("focus", float(focus), 0, 1)
        return float(focus)
    mask = resize(as_masks(focus, size)[0].to(values.device), size)[0, 0]
    if not mask.any():
        raise DepthBoostError("The focus mask is empty. Paint over the subject, or focus by a point or a value.")
    return values[mask >= mask.max() / 2].median().item()


def _expose(pixels: Tensor, radius: Tensor, is_linear: bool, aperture: Aperture, highlight_gain: float) -> Tensor:
    channels = 3 if pixels.shape[2] >= 3 else 1
    colour, alpha = pixels[..., :channels], pixels[..., channels:]
    light = colour if is_linear else in_strips(_decode, colour, axis=0)
    if highlight_gain:
        bright = smoothstep(light.amax(2), *HIGHLIGHTS) * smoothstep(radius.abs(), SHARP_RADIUS, 4)
        light = light * (1 + highlight_gain * bright[..., None])
    if alpha.numel():
        light = torch.cat([light * alpha, alpha], 2)

    def develop(blurred: Tensor, light: Tensor, pixels: Tensor, radius: Tensor) -> Tensor:
        # Pixels that the lens left alone are passed through, free of rounding.
        untouched = ((blurred - light).abs_().amax(2) <= 1e-6) & (radius.abs() <= SHARP_RADIUS)
        if alpha.numel():
            blurred[..., :channels] /= blurred[..., channels:].clamp(min=TINY)
        if not is_linear:
            blurred[..., :channels] = _encode(blurred[..., :channels])
        return torch.where(untouched[..., None], pixels, blurred)

    return in_strips(develop, blur_layers(light, radius, aperture), light, pixels, radius, axis=0)


def _decode(srgb: Tensor) -> Tensor:
    return torch.where(srgb <= 0.04045, srgb / 12.92, _power((srgb + 0.055).div_(1.055), 2.4))


def _encode(light: Tensor) -> Tensor:
    return torch.where(light <= 0.0031308, light * 12.92, _power(light, 1 / 2.4).mul_(1.055).sub_(0.055))


def _power(values: Tensor, exponent: float) -> Tensor:
    """Several times faster on a CPU than `pow`."""
    return values.clamp(min=TINY).log_().mul_(exponent).exp_()
