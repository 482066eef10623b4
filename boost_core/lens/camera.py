"""A scene through the lens, in the form that its picture came in."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ..layers import Scene
from ..ops import Array, like
from .optics import Optics
from .tiles import render


class Defocused(NamedTuple):
    """The image, and (H, W) from 0 to 1 how sharp each pixel stayed."""

    image: Array
    in_focus: Array


@torch.no_grad()
def develop(scene: Scene, optics: Optics, image: Array, on_tile: Callable[[], None] = lambda: None) -> Defocused:
    """The results, as arrays or tensors as `image` is, and where it is."""
    place = image.device if isinstance(image, Tensor) else "cpu"
    result, in_focus = (each.to(place) for each in render(scene, optics, on_tile))
    return Defocused(like(image, result.reshape(image.shape).contiguous()), like(image, in_focus))
