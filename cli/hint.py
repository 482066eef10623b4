"""`depth-boost hint`: a depth file as the grey picture that a ControlNet takes."""

from argparse import Namespace

from ..boost_core.options import Hint
from ..files.atomic import write_new
from .options import check_files, depth_from


def main(options: Namespace) -> None:
    hint = Hint.among(vars(options) | {"polarity": "near is black" if options.near_black else Hint.polarity})
    check_files(options, ".png")
    from ..jobs.tools import hints
    from .pictures import encode_picture

    (grey,) = hints([depth_from(options, options.depth)], hint)
    print(write_new(options.output, encode_picture(grey, {"hint": hint.polarity})))
