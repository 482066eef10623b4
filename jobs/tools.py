"""What is made from finished maps. Each job takes a batch, and gives its results as they come."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from ..boost_core.clips import share_range
from ..boost_core.depth_map import DepthMap
from ..boost_core.ops import Array, Pictures, Size, as_masks, one_each
from ..boost_core.options import DepthRange, Edit, Hint, Relief
from ..boost_core.outputs import edited, to_grey, to_height, to_mask
from ..models.outline_network import find_outlines


def hints(
    maps: Sequence[DepthMap], hint: Hint, size: Size | None = None, device: torch.device | None = None
) -> Iterator[Tensor]:
    """Grey (H, W) in 0..1. A `size` takes the place of the hint's width and height."""
    return (to_grey(depth, hint, size, device) for depth in maps)


def range_masks(
    maps: Sequence[DepthMap], limits: DepthRange, image: Array | None = None, device: torch.device | None = None
) -> Iterator[Tensor]:
    """With the photos, they are soft mattes at the photos' size."""
    pictures = _pictures(image, len(maps))
    return (to_mask(depth, limits, pictures[index], find_outlines, device) for index, depth in enumerate(maps))


def edit_maps(
    maps: Sequence[DepthMap],
    mask: Array,
    edit: Edit,
    image: Array | None = None,
    device: torch.device | None = None,
    before_each: Callable[[], None] = lambda: None,
) -> list[DepthMap]:
    """With the photos, the mask's edge is snapped to their outlines first. `before_each` may raise to cancel."""
    masks = one_each(as_masks(mask, maps[0].size), len(maps), "masks")
    pictures = _pictures(image, len(maps))
    results: dict[int, DepthMap] = {}
    shots: dict[object, list[int]] = {}
    for index, depth in enumerate(maps):
        before_each()
        results[index] = edited(depth, masks[index], edit, pictures[index], find_outlines, device)
        if depth.shot:
            shots.setdefault(depth.shot, []).append(index)
    # The frames of a shot came with one range, and must leave with one.
    for frames in shots.values():
        results.update(zip(frames, share_range([results[index] for index in frames]), strict=True))
    return list(results.values())


def heights(maps: Sequence[DepthMap], relief: Relief) -> Iterator[Tensor]:
    return (to_height(depth, relief) for depth in maps)


def _pictures(image: Array | None, count: int) -> Sequence[Tensor | None]:
    return [None] * count if image is None else one_each(Pictures(image), count, "photos")
