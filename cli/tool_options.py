"""The options of `edit` and `normals`. Nothing slow is imported here."""

from argparse import ArgumentParser

from ..boost_core.settings import WRAPS
from ..boost_core.tools import CONVENTIONS, Edit, Relief
from . import paths

DEFAULT = " (default: %(default)s)"


def add_edit(parser: ArgumentParser) -> None:
    parser.add_argument("depth", type=paths.path, metavar="DEPTH")
    parser.add_argument("-o", "--output", type=paths.path, required=True, metavar="FILE", help="a new .png or .exr")
    parser.add_argument(
        "--mask", type=paths.path, required=True, metavar="FILE", help="white, or opaque, on what to repair"
    )
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--push-to-far", action="store_true", help="for a sky")
    action.add_argument(
        "--match-point", type=float, nargs=2, metavar=("X", "Y"), help="take this point's depth; 0..1 from the top left"
    )
    action.add_argument("--offset", type=float, help="move by this share of the range; above 0 is nearer")
    action.add_argument("--smooth", type=float, metavar="RADIUS", help="as a percentage of the short side")
    parser.add_argument("--image", type=paths.path, metavar="FILE", help="the photo, whose outline the mask snaps to")
    parser.add_argument(
        "--snap",
        type=float,
        default=Edit.snap,
        help="how far the mask's edge may move, as a percentage of the short side" + DEFAULT,
    )


def add_normals(parser: ArgumentParser) -> None:
    parser.add_argument("depth", type=paths.path, metavar="DEPTH")
    parser.add_argument("-o", "--output", type=paths.path, metavar="FILE", help="the normal map: a new 16-bit .png")
    parser.add_argument("--height", type=paths.path, metavar="FILE", help="the height map: a new .png or .exr")
    parser.add_argument(
        "--convention", default=Relief.convention, choices=CONVENTIONS, help="DirectX is for Unreal" + DEFAULT
    )
    parser.add_argument("--strength", type=float, default=Relief.strength, help="how steep the normals are" + DEFAULT)
    parser.add_argument(
        "--compression", type=float, default=Relief.compression, help="of steps, from 0 (none) to 1" + DEFAULT
    )
    parser.add_argument("--wrap", default=Relief.wrap, choices=WRAPS, help="as the map was made" + DEFAULT)
