"""`depth-boost edit`: a depth file, repaired under a mask."""

from argparse import Namespace

from ..boost_core.errors import DepthBoostError
from ..boost_core.options import Edit
from ..files.atomic import write_new
from ..files.photos.images import read_mask, read_srgb
from .options import check_files, depth_from, format_from


def main(options: Namespace) -> None:
    edit = _edit_from(options)
    form = format_from(options, options.output.suffix.lower().lstrip("."))
    check_files(options, form.suffix)
    mask = read_mask(options.mask)
    if not mask.any():
        raise DepthBoostError(f"{options.mask} is black all over. Paint it white on what to repair.")
    photo = read_srgb(options.image) if options.image else None

    from ..files.depth.maps import encode_depth
    from ..jobs.tools import edit_maps

    (edited,) = edit_maps([depth_from(options, options.depth)], mask, edit, photo)
    print(write_new(options.output, encode_depth(edited, form)))


def _edit_from(options: Namespace) -> Edit:
    if options.match_point:
        x, y = options.match_point
        return Edit("match point", x, y, snap=options.snap)
    if options.offset is not None:
        return Edit("offset", offset=options.offset, snap=options.snap)
    if options.smooth is not None:
        return Edit("smooth", radius=options.smooth, snap=options.snap)
    return Edit("fill" if options.fill else "push to far", snap=options.snap)
