"""`depth-boost export`: one depth file to another."""

from argparse import Namespace

from ..files.atomic import check_new, write_new
from ..files.photos.images import check_header
from .options import depth_from, format_from


def main(options: Namespace) -> None:
    form = format_from(options, options.output.suffix.lower().lstrip("."))
    check_new(options.output, form.suffix)
    check_header(options.depth)
    from ..files.depth.maps import encode_depth

    print(write_new(options.output, encode_depth(depth_from(options, options.depth), form)))
