"""`depth-boost export`: one depth file to another."""

from argparse import Namespace

from ..files.atomic import write_new
from .options import check_files, depth_from, format_from


def main(options: Namespace) -> None:
    form = format_from(options, options.output.suffix.lower().lstrip("."))
    check_files(options, form.suffix)
    from ..files.depth.maps import encode_depth

    print(write_new(options.output, encode_depth(depth_from(options, options.depth), form)))
