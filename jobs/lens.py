"""Depth of field on an array, or on a photo as its file has it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from ..boost_core.depth_map import DepthMap
from ..boost_core.errors import check_range
from ..boost_core.layers import Coding, Curve, Scene, exact_scene_of, focus_in, scene_of
from ..boost_core.lens import Defocused, Optics, develop
from ..boost_core.ops import Array, Focus
from ..boost_core.options import MAX_SEED, Lens
from ..files.photos.colour import curve_of, for_networks
from ..files.photos.photo import Photo, split_alpha, straight, unpremultiplied, with_type
from ..models.outline_network import find_outlines


class Blurred(NamedTuple):
    """A picture through the lens, and what it was rendered from."""

    defocused: Defocused
    scene: Scene
    optics: Optics


def blur_image(
    image: Array,
    depth: DepthMap | Array,
    focus: Focus | Callable[[Scene], float],
    lens: Lens,
    matte: Array | None = None,
    *,
    curve: Curve | None = None,
    device: torch.device | None = None,
    on_tile: Callable[[], None] = lambda: None,
) -> Blurred:
    """In an artist's units, which look the same at any resolution. Without a `device`, on the image's.

    curve: the image's, if it is not sRGB's. on_tile: may raise to cancel.
    """
    coding = Coding(True, None) if lens.input_is_linear else Coding(False, curve)
    scene = scene_of(image, depth, matte, coding, find_outlines, device)
    plane = focus(scene) if callable(focus) else focus_in(scene, focus)
    optics = Optics(lens, plane, lens.blur / 100 * max(scene.size), lens.sharp_zone, scene.limits, scene.size)
    return Blurred(develop(scene, optics, image, on_tile), scene, optics)


def blur_in_pixels(
    image: Array, inverse_depth: Array, focus: float, scale: float, sharp_zone: float, lens: Lens, matte: Array | None
) -> Array:
    """The blur radius is scale x |inverse_depth - focus| pixels. The sharp zone is in the depth's units too."""
    for name, value in (("scale", scale), ("the size of focus", abs(focus)), ("sharp_zone", sharp_zone)):
        check_range(name, value, 0, 1e12)
    scene, far, span = exact_scene_of(image, inverse_depth, matte, Coding(lens.input_is_linear, None), find_outlines)
    optics = Optics(lens, (focus - far) / span, scale * span, sharp_zone / span, scene.limits, scene.size)
    return develop(scene, optics, image).image


def check_focus(size: tuple[int, ...], focus: Focus, matte: Array | None = None) -> None:
    """On a blank picture, so that a bad value is refused before a network runs."""
    blank = np.zeros(size, np.float32)
    focus_in(scene_of(blank, blank, matte, Coding(True, None), find_outlines), focus)


def for_frame(lens: Lens, index: int) -> Lens:
    """With grain of the frame's own."""
    return replace(lens, seed=(lens.seed + index) % (MAX_SEED + 1))


def blur_photo(
    photo: Photo,
    depth: DepthMap | Callable[[np.ndarray], DepthMap],
    focus: Focus,
    lens: Lens,
    matte: Array | None,
    device: torch.device,
) -> Photo:
    """In the light that its profile states. `depth` may be a function, of the photo as networks take it."""
    if callable(depth):
        check_focus(photo.pixels.shape[:2], focus, matte)
        linear = Photo(with_type(straight(photo).pixels, np.float32)) if lens.input_is_linear else photo
        depth = depth(for_networks(linear))
    lens = replace(lens, input_is_linear=lens.input_is_linear or photo.is_linear)

    def blurred(pixels: np.ndarray) -> np.ndarray:
        return np.asarray(blur_image(pixels, depth, focus, lens, matte, curve=curve_of(photo), device=device)[0].image)

    alpha = photo.premultiplied_by
    if alpha is not None:
        # The lens takes only a straight alpha, so the light and the alpha go through it one after the other.
        alpha = split_alpha(blurred(unpremultiplied(photo.pixels, alpha)))[1]
    return Photo(blurred(photo.pixels), photo.tags, alpha)
