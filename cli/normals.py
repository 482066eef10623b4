"""`depth-boost normals`: a normal map and a height map of a depth file."""

from argparse import Namespace

import numpy as np

from ..boost_core.errors import DepthBoostError
from ..boost_core.options import Relief
from ..files.atomic import check_new, write_new
from ..files.photos.images import check_header
from ..files.photos.png import encode_png
from ..files.record import record_text
from .options import depth_from


def main(options: Namespace) -> None:
    relief = Relief.among(vars(options))
    if options.output == options.height:
        raise DepthBoostError("Name a file for the normal map with -o, another for the height with --height, or both.")
    if options.output:
        check_new(options.output, ".png")
    if options.height:
        check_new(options.height, ".png", ".exr")
    check_header(options.depth)

    from ..boost_core.outputs import to_height, to_normals
    from ..files.depth.maps import save_depth

    height = to_height(depth_from(options, options.depth), relief)
    if options.output:
        normals = to_normals(height, relief).mul_(65535).round_().numpy().astype(np.uint16)
        print(write_new(options.output, encode_png(normals, record_text(normals=relief.convention))))
    if options.height:
        save_depth(height, options.height)
        print(options.height)
