"""`depth-boost hint`: a depth file as the grey picture that a ControlNet takes."""

from argparse import Namespace

from ..boost_core.options import Hint
from ..files.atomic import check_new, write_new
from ..files.photos.images import check_header
from .options import depth_from


def main(options: Namespace) -> None:
    hint = Hint.among(vars(options) | {"polarity": "near is black" if options.near_black else Hint.polarity})
    check_new(options.output, ".png")
    check_header(options.depth)
    from ..jobs.tools import hints
    from .pictures import encode_picture

    (grey,) = hints([depth_from(options, options.depth)], hint)
    print(write_new(options.output, encode_picture(grey, {"hint": hint.polarity})))
