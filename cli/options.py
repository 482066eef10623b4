"""From the options that several commands share to what they stand for."""

from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..boost_core.notices import notify
from ..boost_core.options import Saving, Settings, settings_of
from ..files.atomic import check_new
from ..files.formats import DepthFormat, choose_format
from ..files.photos.images import check_header, read_mask
from .sources import InputFile, companion

if TYPE_CHECKING:
    from ..boost_core.depth_map import DepthMap
    from ..boost_core.ops import Focus
    from ..boost_core.planning import ImagePlan


def settings_from(options: Namespace) -> Settings:
    return settings_of(options.preset, budget=options.budget, wrap=options.wrap, flatten_blanks=options.flatten_blanks)


def note_overspending(options: Namespace, plans: Sequence[ImagePlan]) -> None:
    from ..boost_core.planning import overspending_in_words

    if options.budget is not None and (words := overspending_in_words([plan.base for plan in plans], options.budget)):
        notify(words)


def format_from(options: Namespace, default: str = Saving.format) -> DepthFormat:
    return choose_format(options.format, default, options.near, options.far, options.hard_edges)


def depth_from(options: Namespace, path: Path) -> DepthMap:
    from ..files.depth.maps import load_depth

    return load_depth(path, options.kind, options.polarity, options.far_to_near, channel=options.channel)


def focus_from(options: Namespace, files: Mapping[str, Path]) -> Focus:
    if "focus_mask" in files:
        return read_mask(files["focus_mask"])
    return options.focus_point if options.focus is None else options.focus


def given_files(options: Namespace, source: InputFile, **words: str) -> dict[str, Path]:
    """For each of these options that is set, the file for this source. In a folder, it is `<stem>_<word>`."""
    return {name: companion(given, source, word) for name, word in words.items() if (given := getattr(options, name))}


def check_files(options: Namespace, suffix: str) -> None:
    """For a command from one depth file to a new file, before anything slow is imported."""
    check_new(options.output, suffix)
    check_header(options.depth)
