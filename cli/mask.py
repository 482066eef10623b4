"""`depth-boost mask`: everything between two depths."""

from argparse import Namespace

from ..boost_core.options import DepthRange
from ..files.atomic import write_new
from ..files.photos.images import read_srgb
from .options import check_files, depth_from


def main(options: Namespace) -> None:
    limits = DepthRange.among(vars(options))
    check_files(options, ".png")
    photo = read_srgb(options.image) if options.image else None
    from ..jobs.tools import range_masks
    from .pictures import encode_picture

    (mask,) = range_masks([depth_from(options, options.depth)], limits, photo)
    print(write_new(options.output, encode_picture(mask, {"mask": f"{limits.far:g} to {limits.near:g}"})))
