"""From the options that several commands share to what they stand for."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..boost_core.notices import notify
from ..boost_core.settings import Settings, settings_of
from ..files.formats import DepthFormat, choose_format
from ..files.photos.images import read_mask
from .sources import InputFile, companion

if TYPE_CHECKING:
    from ..boost_core.depth_map import DepthMap
    from ..boost_core.lens import Focus, Lens
    from ..boost_core.planning import ImagePlan


def settings_from(options: Namespace) -> Settings:
    return settings_of(options.preset, budget=options.budget, wrap=options.wrap, flatten_blanks=options.flatten_blanks)


def note_overspending(options: Namespace, plans: "Sequence[ImagePlan]") -> None:
    from ..boost_core.planning import overspending_in_words

    if options.budget is not None and (words := overspending_in_words([plan.base for plan in plans], options.budget)):
        notify(words)


def format_from(options: Namespace, default: str = "png") -> DepthFormat:
    return choose_format(options.format, default, options.near, options.far, options.hard_edges)


def depth_from(options: Namespace, path: Path) -> "DepthMap":
    from ..files.depth.maps import load_depth

    return load_depth(path, options.kind, options.polarity, channel=options.channel)


def focus_from(options: Namespace) -> "Focus":
    if options.focus_mask:
        return read_mask(options.focus_mask)
    return options.focus_point if options.focus is None else options.focus


def lens_from(options: Namespace) -> "Lens":
    from ..boost_core.lens import Aperture, Lens

    aperture = Aperture(**{field.name: getattr(options, field.name) for field in fields(Aperture)})
    given: dict[str, Any] = vars(options) | {"aperture": aperture, "input_is_linear": options.linear}
    return Lens(**{field.name: given[field.name] for field in fields(Lens) if given.get(field.name) is not None})


def given_files(options: Namespace, source: InputFile, **words: str) -> dict[str, Path]:
    """For each of these options that is set, the file for this source. In a folder, it is `<stem>_<word>`."""
    return {name: companion(given, source, word) for name, word in words.items() if (given := getattr(options, name))}
