"""Every command and its flags, the everyday ones first. Nothing slow is imported here."""

from argparse import ArgumentParser, _ArgumentGroup
from pathlib import Path

from .. import __version__
from ..boost_core.options import (
    Boosting,
    DepthRange,
    Edit,
    Focusing,
    Following,
    Hint,
    Lens,
    Parallax,
    Pivoting,
    Relief,
    Stereo,
)
from ..files.formats import PHOTO_FORMATS
from . import paths
from .flags import (
    DEFAULT,
    add_boosting,
    add_device,
    add_flags,
    add_foreign_depth,
    add_models_dir,
    add_path,
    add_point,
    add_research,
    add_saving,
)

EACH = "; or a folder with a <stem>_{} file for each photo"
INPUTS = "images, videos, and folders of images"
ONE_FILE = "for one photo a .png, .jpg, .tif or .exr, and for one video an .mp4"
# The scenes and the steps that each network is trained with.
TRAININGS = {"merge": (2000, 2500), "outline": (3000, 11_000), "coarse-outline": (3000, 25_000)}


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="depth-boost", description="Sharp, full-resolution depth from any depth network.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary, add in (
        ("run", "boost images, videos and folders", _run),
        ("defocus", "blur photos and videos as a lens would", _defocus),
        ("parallax", "move a camera through a photo", _parallax),
        ("stereo", "make photos and videos for two eyes", _stereo),
        ("hint", "make a grey picture of a depth file, for a ControlNet", _hint),
        ("mask", "select everything between two depths", _mask),
        ("edit", "repair a depth file under a mask", _edit),
        ("normals", "make a normal map and a height map of a depth file", _normals),
        ("export", "save a depth file in another format", _export),
        ("models", "list the models, their licences, and which are on disk", _models),
        ("plan", "print an image's passes and cost, without loading a network", _plan),
        ("evaluate", "score against ground truth", _evaluate),
        ("train", "train the merge network or an outline network", _train),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        add(command, command.add_argument_group("everyday"))
    return parser


def _run(parser: ArgumentParser, everyday: _ArgumentGroup) -> None:
    everyday.add_argument("inputs", nargs="*", type=paths.pattern, metavar="INPUT", help=INPUTS)
    add_path(everyday, "-o --output", "default: the current folder", "DIR", default=Path())
    everyday.add_argument("--example", action="store_true", help="also boost the photo that comes with Depth Boost")
    everyday.add_argument("--preview", action="store_true", help="also write the map in colour")
    add_flags(everyday, Boosting.declared("clip", "strength"))
    add_path(everyday, "--base", "your own map, to add the detail to" + EACH.format("depth"))
    add_path(everyday, "--mask", "detail is added only where this image is white" + EACH.format("mask"))
    add_boosting(parser)
    add_saving(parser)
    add_foreign_depth(parser)
    text = "also write the edges, low, high, base and patches pictures"
    add_research(parser).add_argument("--stages", action="store_true", help=text)


def _from_photos(everyday: _ArgumentGroup, output: str) -> None:
    everyday.add_argument("inputs", nargs="+", type=paths.pattern, metavar="INPUT", help=INPUTS)
    add_path(everyday, "-o --output", f"a folder (default: the current one); or {output}", default=Path())
    text = "the photo's depth" + EACH.format("depth") + ". Without it, the photo is boosted first"
    add_path(everyday, "--depth", text)
    add_path(everyday, "--matte", "the subject's alpha, or a cutout" + EACH.format("matte"))


def _to_photos(everyday: _ArgumentGroup) -> None:
    everyday.add_argument("--format", choices=PHOTO_FORMATS, help="default: png; a linear image keeps its own format")
    everyday.add_argument("--keep-location", action="store_true", help="the result says where the photo was taken")


def _view(parser: ArgumentParser, everyday: _ArgumentGroup, pivot_is: str) -> None:
    pivot = everyday.add_mutually_exclusive_group()
    add_point(pivot, "--pivot-point", f"what {pivot_is} (default: the subject)")
    add_flags(pivot, Pivoting.declared("pivot"), unset=True)
    fills = parser.add_argument_group("better fills")
    fills.add_argument("--uncovered", action="store_true", help="write only a mask of what is uncovered, to inpaint")
    add_path(fills, "--plate", "the same view without what is in front" + EACH.format("plate"))
    add_boosting(parser)
    add_foreign_depth(parser)
    add_research(parser)


def _parallax(parser: ArgumentParser, everyday: _ArgumentGroup) -> None:
    _from_photos(everyday, "for one photo an .mp4")
    add_flags(everyday, Parallax.declared())
    everyday.add_argument("--format", choices=("png", "jpeg", "tiff"), help="a folder of frames, in place of an MP4")
    _view(parser, everyday, "stays still")


def _stereo(parser: ArgumentParser, everyday: _ArgumentGroup) -> None:
    _from_photos(everyday, ONE_FILE)
    add_flags(everyday, Stereo.declared())
    _to_photos(everyday)
    _view(parser, everyday, "lies on the screen")


def _defocus(parser: ArgumentParser, everyday: _ArgumentGroup) -> None:
    _from_photos(everyday, ONE_FILE)
    focus = everyday.add_mutually_exclusive_group()
    add_point(
        focus, "--focus-point", "what to focus on (default: the centre)", default=(Focusing.focus_x, Focusing.focus_y)
    )
    add_flags(focus, Focusing.declared("focus"), unset=True)
    add_path(focus, "--focus-mask", "white, or opaque, on what to focus on" + EACH.format("mask"))
    add_flags(everyday, [each for each in Lens.declared() if not each.advanced])
    _to_photos(everyday)

    video = parser.add_argument_group("in a video", "A point follows whatever is there in each shot's first frame.")
    pull = video.add_mutually_exclusive_group()
    add_point(pull, "--pull-point", "pulls the focus to a second point")
    add_flags(pull, Following.declared("pull_to"), unset=True)
    add_flags(video, Following.declared("pull_start", "pull_end", "hold_focus"))
    # --wrap is the depth network's too.
    details = [each for each in Lens.declared() if each.advanced and each.name != "wrap"]
    add_flags(parser.add_argument_group("the lens in detail"), details)
    add_boosting(parser)
    add_foreign_depth(parser)
    add_research(parser)


def _from_depth(everyday: _ArgumentGroup, output: str, required: bool = True) -> None:
    add_path(everyday, "depth", "a depth file", "DEPTH")
    add_path(everyday, "-o --output", output, "FILE", required=required)


def _hint(parser: ArgumentParser, everyday: _ArgumentGroup) -> None:
    _from_depth(everyday, "a new 8-bit .png")
    add_flags(everyday, [each for each in Hint.declared() if each.name != "polarity"])
    # --polarity is the depth file's, as in every command.
    everyday.add_argument("--near-black", action="store_true", help=Hint.declared("polarity")[0].help)
    add_foreign_depth(parser)


def _mask(parser: ArgumentParser, everyday: _ArgumentGroup) -> None:
    _from_depth(everyday, "a new 8-bit .png")
    add_flags(everyday, DepthRange.declared())
    add_path(everyday, "--image", "the photo. With it, the mask is a soft matte with its hair", "FILE")
    add_foreign_depth(parser)


def _edit(parser: ArgumentParser, everyday: _ArgumentGroup) -> None:
    _from_depth(everyday, "a new .png or .exr")
    add_path(everyday, "--mask", "white, or opaque, on what to repair", "FILE", required=True)
    action = everyday.add_mutually_exclusive_group(required=True)
    action.add_argument("--push-to-far", action="store_true", help="for a sky")
    action.add_argument("--fill", action="store_true", help="carry the surrounding surface through the mask")
    add_point(action, "--match-point", "take this point's depth")
    add_flags(action, Edit.declared("offset"), unset=True)
    action.add_argument("--smooth", type=float, metavar="RADIUS", help=Edit.declared("radius")[0].help)
    add_path(everyday, "--image", "the photo, whose outline the mask snaps to", "FILE")
    add_flags(everyday, Edit.declared("snap"))
    add_saving(parser)
    add_foreign_depth(parser)


def _normals(parser: ArgumentParser, everyday: _ArgumentGroup) -> None:
    _from_depth(everyday, "the normal map: a new 16-bit .png", required=False)
    add_path(everyday, "--height", "the height map: a new .png or .exr", "FILE")
    add_flags(everyday, Relief.declared())
    add_foreign_depth(parser)


def _export(parser: ArgumentParser, everyday: _ArgumentGroup) -> None:
    _from_depth(everyday, "a new .png or .exr")
    add_saving(parser)
    add_foreign_depth(parser)


def _models(_: ArgumentParser, everyday: _ArgumentGroup) -> None:
    add_models_dir(everyday)


def _plan(parser: ArgumentParser, everyday: _ArgumentGroup) -> None:
    add_path(everyday, "image", "a photo", "IMAGE")
    add_boosting(parser, runs=False)
    add_research(parser, runs=False)


def _evaluate(parser: ArgumentParser, everyday: _ArgumentGroup) -> None:
    add_path(everyday, "dataset", "a folder in the Middlebury, iBims-1 or DIODE layout", "DATASET")
    add_path(everyday, "-o --output", "for maps and scores" + DEFAULT, "DIR", default=Path("evaluation-results"))
    add_path(everyday, "--maps", "score another tool's <scene>_depth or <scene> files instead", "DIR")
    add_boosting(parser)
    add_foreign_depth(parser)
    add_research(parser)


def _train(_: ArgumentParser, everyday: _ArgumentGroup) -> None:
    everyday.add_argument("inputs", nargs="+", type=paths.pattern, metavar="PHOTOS", help="images, and folders of them")
    add_path(everyday, "-o --output", "for data and weights" + DEFAULT, "DIR", default=Path("training-results"))
    everyday.add_argument("--network", default="merge", choices=TRAININGS, help="which one" + DEFAULT)
    for index, name in enumerate(("scenes", "steps")):
        defaults = ", ".join(f"{counts[index]} for {network}" for network, counts in TRAININGS.items())
        everyday.add_argument(f"--{name}", type=int, help=f"default: {defaults}")
    everyday.add_argument("--seed", type=int, default=0, help="for the scenes and the training" + DEFAULT)
    add_device(everyday)
