"""Operators that know nothing about depth: geometry, pictures, filters and strips."""

from .filters import (
    TINY,
    blur,
    constant,
    dilate,
    erode,
    fade,
    filled,
    fit,
    gradient,
    inverse_3x3,
    look_up,
    masked_blur,
    mean,
    push_pull,
    ramp,
    resample,
    resize,
    resize_depth,
    slope,
    smoothstep,
    span_of,
    spread,
    stretch,
)
from .geometry import Box, Size
from .holes import without_holes
from .pictures import (
    Array,
    Pictures,
    as_batch,
    as_masks,
    as_tensor,
    as_unit_floats,
    check_finite,
    check_levels,
    is_grey_batch,
    like,
    luma,
    one_each,
    shrunk,
    split_greys,
    view,
    white_level,
)
from .points import Focus, value_at
from .poisson import integrate, rise
from .pooling import cell_means, window_means
from .strips import home_of, in_strips, in_tiles, picked, resized_part, sampled, strips_of, tiles_of
