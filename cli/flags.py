"""The groups of flags that several commands share, and flags made from declared settings."""

from argparse import ArgumentParser, BooleanOptionalAction, _ArgumentGroup
from collections.abc import Iterable
from typing import Any

from ..boost_core.options import Boosting, DepthFile, DepthPicture, Option, Saving, Settings
from ..models.catalogue import DEFAULT_MERGER, DEFAULT_MODEL, MERGERS
from . import paths

DEFAULT = " (default: %(default)s)"
FLAG_NAMES = {"input_is_linear": "linear"}


def add_flags(group: _ArgumentGroup, declared: Iterable[Option], unset: bool = False) -> None:
    """unset: one that is not given is None, since a preset or a file then decides."""
    for setting in declared:
        keywords: dict[str, Any] = {"dest": setting.name, "default": None if unset else setting.default}
        keywords["help"] = setting.help.replace("%", "%%")
        if setting.type is bool:
            keywords["action"] = BooleanOptionalAction if setting.default else "store_true"
        elif setting.choices:
            keywords["choices"] = setting.choices
        else:
            keywords |= {"type": setting.type, "metavar": "N" if setting.limits else "NAME"}
        if setting.type is not bool and not unset and setting.default != "":
            keywords["help"] += DEFAULT
        group.add_argument("--" + FLAG_NAMES.get(setting.name, setting.name).replace("_", "-"), **keywords)


def add_path(group: _ArgumentGroup, names: str, text: str, metavar: str = "PATH", **keywords: Any) -> None:
    """`names`: as in "-o --output"."""
    group.add_argument(*names.split(), type=paths.path, metavar=metavar, help=text, **keywords)


def add_point(group: _ArgumentGroup, name: str, text: str, **keywords: Any) -> None:
    text += ", in 0..1 from the top left"
    group.add_argument(name, type=float, nargs=2, metavar=("X", "Y"), help=text, **keywords)


def add_models_dir(group: _ArgumentGroup) -> None:
    add_path(group, "--models-dir", "also look for models here", "DIR", action="append", default=[])


def add_device(group: _ArgumentGroup) -> None:
    group.add_argument("--device", default="auto", help="auto, cpu, mps, cuda, xpu, or one of several such as cuda:1")


def add_boosting(parser: ArgumentParser, runs: bool = True) -> None:
    group = parser.add_argument_group("the depth network")
    text = "see `depth-boost models`" + DEFAULT
    group.add_argument("--model", default=DEFAULT_MODEL, type=paths.name_or_path, metavar="NAME_OR_PATH", help=text)
    add_flags(group, Boosting.declared("preset"))
    add_flags(group, Settings.declared("wrap", "flatten_blanks"), unset=True)
    if runs:
        add_device(group)
        add_models_dir(group)


def add_research(parser: ArgumentParser, runs: bool = True) -> _ArgumentGroup:
    group = parser.add_argument_group("research", "These take the place of what the preset chooses.")
    add_flags(group, Settings.declared("budget"), unset=True)
    if runs:
        text = ", ".join(MERGERS) + " or a file" + DEFAULT
        group.add_argument(
            "--merger", default=DEFAULT_MERGER, type=paths.name_or_path, metavar="NAME_OR_PATH", help=text
        )
        add_flags(group, Boosting.declared("precision"))
    return group


def add_saving(parser: ArgumentParser) -> None:
    text = "By default a 16-bit PNG, or what the output's extension says. --near or --far alone means exr-distance."
    group = parser.add_argument_group("the depth file", text)
    add_flags(group, Saving.declared("format", "near", "far"), unset=True)
    add_flags(group, Saving.declared("hard_edges"))


def add_foreign_depth(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("another program's depth", "Our own files say what they hold.")
    add_flags(group, DepthFile.declared() + DepthPicture.declared("polarity", "far_to_near"))
