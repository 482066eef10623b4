"""Every command's options. Nothing slow is imported here."""

from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path

from .. import __version__
from ..boost_core.settings import DEFAULT_PRESET, PRESETS, WRAPS
from ..boost_core.spec import POLARITIES
from ..files.formats import FAR, FILE_KINDS, FORMATS, NEAR, PHOTO_FORMATS
from ..models.catalogue import DEFAULT_MERGER, DEFAULT_MODEL, MERGERS, PRECISIONS
from . import paths
from .tool_options import add_edit, add_normals

DEFAULT = " (default: %(default)s)"
EACH = "; or a folder with a <stem>_%s file for each photo"
# The scenes and the steps that each network is trained with.
TRAININGS = {"merge": (2000, 2500), "outline": (3000, 11_000), "coarse-outline": (3000, 25_000)}


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="depth-boost", description="Sharp, full-resolution depth from any depth network.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary, parts in (
        ("run", "boost images, videos and folders", (_run, _foreign_depth, _planning, _running, _format)),
        ("plan", "print an image's passes and cost, without loading a network", (_image, _planning)),
        ("defocus", "blur photos and videos as a lens would", (_defocus, _foreign_depth, _planning, _running)),
        ("export", "save a depth file in another format", (_export, _foreign_depth, _format)),
        ("edit", "repair a depth file under a mask", (add_edit, _foreign_depth, _format)),
        ("normals", "make a normal map and a height map of a depth file", (add_normals, _foreign_depth)),
        ("models", "list the models, their licences, and which are on disk", (_folders,)),
        ("evaluate", "score against ground truth", (_evaluate, _foreign_depth, _planning, _running)),
        ("train", "train the merge network or an outline network", (_train, _device)),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        for add in parts:
            add(command)
    return parser


def _run(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="*", type=paths.pattern, metavar="INPUT", help="images, videos, and folders of images"
    )
    text = "each folder's images are the frames of a clip, and its videos are taken too"
    parser.add_argument("--clip", action="store_true", help=text)
    parser.add_argument("--example", action="store_true", help="also boost the photo that comes with Depth Boost")
    parser.add_argument(
        "-o", "--output", type=paths.path, default=Path(), metavar="DIR", help="default: the current folder"
    )
    parser.add_argument("--preview", action="store_true", help="also write the map in colour")
    parser.add_argument(
        "--stages", action="store_true", help="also write the edges, low, high, base and patches pictures"
    )
    parser.add_argument(
        "--base",
        type=paths.path,
        metavar="PATH",
        help="your own map, to add the detail to" + EACH % "depth",
    )
    parser.add_argument(
        "--mask", type=paths.path, metavar="PATH", help="detail is added only where this image is white" + EACH % "mask"
    )
    parser.add_argument("--strength", type=float, default=1.0, help="from 0 to 1, how much detail is added" + DEFAULT)


def _image(parser: ArgumentParser) -> None:
    parser.add_argument("image", type=paths.path, metavar="IMAGE")


def _planning(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default=DEFAULT_MODEL,
        type=paths.name_or_path,
        metavar="NAME_OR_PATH",
        help="see `depth-boost models`" + DEFAULT,
    )
    parser.add_argument(
        "--preset", default=DEFAULT_PRESET, choices=PRESETS, help="more passes give finer detail" + DEFAULT
    )
    parser.add_argument(
        "--budget", type=float, help="the most that an image may cost in native passes, in place of the preset's"
    )
    parser.add_argument("--wrap", choices=WRAPS, help="x for a 360 photo, xy for a tiling texture: leaves no seam")
    parser.add_argument(
        "--flatten-blanks",
        action=BooleanOptionalAction,
        help="bars, borders, plain backdrops and blank frames come back flat and far (default: on)",
    )


def _folders(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--models-dir", type=paths.path, action="append", default=[], metavar="DIR", help="also look for models here"
    )


def _device(parser: ArgumentParser) -> None:
    parser.add_argument("--device", default="auto", help="auto, cpu, mps, cuda, xpu, or one of several such as cuda:1")


def _running(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--merger",
        default=DEFAULT_MERGER,
        type=paths.name_or_path,
        metavar="NAME_OR_PATH",
        help=", ".join(MERGERS) + " or a file" + DEFAULT,
    )
    _device(parser)
    parser.add_argument("--precision", default="auto", choices=PRECISIONS, help="auto is half where that is fast")
    _folders(parser)


def _format(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--format",
        choices=FORMATS,
        help="default: png, 16-bit with near white; for export, the output's extension. "
        "With it, a video gives numbered frames",
    )
    for name, end, usual in (("near", "nearest", NEAR), ("far", "farthest", FAR)):
        text = f"means exr-distance: how far the {end} point is (default: as metric depth says, or else {usual:g})"
        parser.add_argument(f"--{name}", type=float, help=text)
    parser.add_argument("--hard-edges", action="store_true", help="leave no in-between pixels on depth steps")


def _foreign_depth(parser: ArgumentParser) -> None:
    text = "what another program's depth file holds; auto takes a Z or depth channel as metric depth"
    parser.add_argument("--kind", default="auto", choices=FILE_KINDS, help=text + DEFAULT)
    parser.add_argument("--channel", metavar="NAME", help="which of an EXR's channels is the depth, if that is unclear")
    parser.add_argument(
        "--polarity", default=POLARITIES[0], choices=POLARITIES, help="which end of the depth file is bright" + DEFAULT
    )


def _export(parser: ArgumentParser) -> None:
    parser.add_argument("depth", type=paths.path, metavar="DEPTH")
    parser.add_argument("-o", "--output", type=paths.path, required=True, metavar="FILE", help="a new .png or .exr")


def _defocus(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=paths.pattern, metavar="INPUT", help="images, videos, and folders of images"
    )
    text = (
        "a folder (default: the current one), or for one photo a .png, .jpg, .tif or .exr file; for one video, an .mp4"
    )
    parser.add_argument("-o", "--output", type=paths.path, default=Path(), metavar="PATH", help=text)
    parser.add_argument("--format", choices=PHOTO_FORMATS, help="default: png; a linear plate keeps its own format")
    text = "the photo's depth" + EACH % "depth" + ". Without it, the photo is boosted first"
    parser.add_argument("--depth", type=paths.path, metavar="PATH", help=text)
    focus = parser.add_mutually_exclusive_group()
    focus.add_argument("--focus", type=float, help="from 0 (far) to 1 (near) of the map's range")
    focus.add_argument(
        "--focus-point",
        type=float,
        nargs=2,
        default=(0.5, 0.5),
        metavar=("X", "Y"),
        help="in 0..1 from the top left (default: the centre)",
    )
    focus.add_argument(
        "--focus-mask", type=paths.path, metavar="PATH", help="white, or opaque, on what to focus on" + EACH % "mask"
    )
    text = "in a video, stay at the distance that the focus has as each shot starts, instead of following the subject"
    parser.add_argument("--hold-focus", action="store_true", help=text)
    parser.add_argument(
        "--matte", type=paths.path, metavar="PATH", help="the subject's alpha, or a cutout" + EACH % "matte"
    )
    parser.add_argument("--keep-matte-sharp", action="store_true", help="everything inside the matte stays sharp")
    parser.add_argument("--seed", type=int, default=0, help="for the grain")
    parser.add_argument("--keep-location", action="store_true", help="the result says where the photo was taken")
    for name, default, text in (
        ("blur", 1, "the radius a whole depth range from the focus, as a percentage of the long side"),
        ("sharp-zone", 0.05, "the share of the depth range that stays sharp"),
        ("highlight-gain", 0, "brightens lamps and glints further as they blur"),
        ("highlight-recovery", 1, "how much light clipped highlights get back"),
        ("near-blur", 1, "multiplies the blur in front of the focus"),
        ("far-blur", 1, "multiplies the blur behind the focus"),
        ("grain", 0.7, "the share of the photo's grain that is put back"),
        ("cats-eye", 0, "from 0 to 1, squeezes the bokeh towards the corners"),
        ("rim", 0, "the bokeh's edge, from soft at -1 to a bright ring at 1"),
        ("rotation", 0, "of the blades, in degrees"),
        ("anamorphic", 1, "the bokeh's height over its width"),
    ):
        parser.add_argument(f"--{name}", type=float, default=default, help=text + DEFAULT)
    parser.add_argument("--blades", type=int, default=0, help="0 for round bokeh, or 3 to 12")
    parser.add_argument("--linear", action="store_true", help="the photo is in linear light, as floats always are")


def _evaluate(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dataset", type=paths.path, metavar="DATASET", help="a folder in the Middlebury, iBims-1 or DIODE layout"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=paths.path,
        default=Path("evaluation-results"),
        metavar="DIR",
        help="for maps and scores" + DEFAULT,
    )
    parser.add_argument(
        "--maps", type=paths.path, metavar="DIR", help="score another tool's <scene>_depth or <scene> files instead"
    )


def _train(parser: ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=paths.pattern, metavar="PHOTOS", help="images, and folders to search for them"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=paths.path,
        default=Path("training-results"),
        metavar="DIR",
        help="for data and weights" + DEFAULT,
    )
    parser.add_argument("--network", default="merge", choices=TRAININGS, help="which one" + DEFAULT)
    for index, name in enumerate(("scenes", "steps")):
        defaults = ", ".join(f"{counts[index]} for {network}" for network, counts in TRAININGS.items())
        parser.add_argument(f"--{name}", type=int, help=f"default: {defaults}")
    parser.add_argument("--seed", type=int, default=0, help="for the scenes and the training" + DEFAULT)
