"""Repairing a map, and making a relief of it."""

from typing import cast

import numpy as np
from torch import Tensor

from ..boost_core import outputs
from ..boost_core.depth_map import DepthMap, as_depth_maps
from ..boost_core.ops import Array
from ..boost_core.options import Edit, Relief
from ..jobs.tools import edit_maps, heights
from .arrays import as_given, device_of, typed_as_given


def edit_depth[SameDepth: (DepthMap, list[DepthMap], np.ndarray, Tensor)](
    depth: SameDepth,
    mask: Array,
    action: str = Edit.action,
    *,
    image: Array | None = None,
    point: tuple[float, float] = (Edit.point_x, Edit.point_y),
    offset: float = Edit.offset,
    radius: float = Edit.radius,
    snap: float = Edit.snap,
) -> SameDepth:
    """Repairs the map where `mask` is white, and gives it back in the form and the units that it came in.

    action: "push to far"; "match point", the depth at `point`, (x, y) in 0..1; "offset", by `offset` of the range,
        above 0 being nearer; "smooth", over `radius` percent of the short side; or "fill", the surrounding surface.
    image: the photo. With it, the mask's edge moves to the photo's outline, by up to `snap` percent of the short side.
    """
    edit = Edit(action, *point, offset, radius, snap)
    edited = edit_maps(as_depth_maps(depth), mask, edit, image, device_of(image))
    if isinstance(depth, np.ndarray | Tensor):
        return cast(SameDepth, as_given(depth, [each.values for each in edited]))
    return cast(SameDepth, edited[0] if isinstance(depth, DepthMap) else edited)


@typed_as_given
def to_height(depth: DepthMap | Array, compression: float = Relief.compression, *, wrap: str = Relief.wrap) -> Array:
    """(H, W) in 0..1 for a relief, high white.

    compression: 0 is the depth itself. At 0.5 a step keeps a tenth of its height, and at 1 a hundredth.
    wrap: as the map was made.
    """
    relief = Relief(compression=compression, wrap=wrap)
    return as_given(depth, heights(as_depth_maps(depth), relief))


@typed_as_given
def to_normals(
    depth: DepthMap | Array,
    convention: str = Relief.convention,
    *,
    strength: float = Relief.strength,
    compression: float = Relief.compression,
    wrap: str = Relief.wrap,
) -> Array:
    """The normal map of `to_height`'s relief, (H, W, 3) in 0..1. `convention` is "OpenGL" or "DirectX"."""
    relief = Relief(convention, strength, compression, wrap)
    return as_given(depth, (outputs.to_normals(height, relief) for height in heights(as_depth_maps(depth), relief)))
