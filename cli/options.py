"""From the options that several commands share to what they stand for."""

import sys
from argparse import Namespace
from dataclasses import fields, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import __version__
from ..boost_core.settings import Settings, settings_of
from ..files.atomic import digest
from ..files.formats import DepthFormat
from ..files.images import read_mask
from ..models.catalogue import MERGERS, MODELS
from .progress import bar

if TYPE_CHECKING:
    from ..boost_core.backend import Backend
    from ..boost_core.depth_map import DepthMap
    from ..boost_core.lens import Focus, Lens
    from ..boost_core.merging import Merger
    from ..boost_core.pipeline import Callbacks


def settings_from(options: Namespace) -> Settings:
    return settings_of(options.preset, budget=options.budget, wrap=options.wrap, flatten_blanks=options.flatten_blanks)


def format_from(options: Namespace, default: str = "png") -> DepthFormat:
    return DepthFormat(options.format or default, options.near, options.far, options.hard_edges)


def depth_from(options: Namespace, path: Path) -> "DepthMap":
    from ..files.depth_files import load_depth

    return load_depth(path, options.kind, options.polarity)


def focus_from(options: Namespace) -> "Focus":
    if options.focus_mask:
        return read_mask(options.focus_mask)
    return options.focus_point if options.focus is None else options.focus


def lens_from(options: Namespace) -> "Lens":
    from ..boost_core.lens import Aperture, Lens

    aperture = Aperture(**{field.name: getattr(options, field.name) for field in fields(Aperture)})
    given: dict[str, Any] = vars(options) | {"aperture": aperture, "input_is_linear": options.linear}
    return Lens(**{field.name: given[field.name] for field in fields(Lens) if field.name in given})


class Booster:
    """Loads its networks when they are first needed, so that a run with nothing to do is instant."""

    def __init__(self, options: Namespace) -> None:
        self.options, self.settings = options, settings_from(options)

    @cached_property
    def networks(self) -> "tuple[Merger, Backend]":
        from ..models.load import load_backend
        from ..models.mergers import load_merger

        options, folders = self.options, self.options.models_dir
        merger = load_merger(options.merger, folders)
        backend = load_backend(options.model, device=options.device, precision=options.precision, folders=folders)
        print(f"Running {options.model} on {backend.device}", file=sys.stderr)
        return merger, backend

    @property
    def identity(self) -> str:
        """Changes whenever the result would."""
        model, merger = self.options.model, self.options.merger
        files = [Path(name) for name, fixed in ((model, MODELS), (merger, MERGERS)) if name not in fixed]
        parts = [part for path in files for part in (path, *sorted(path.glob("*"))) if part.is_file()]
        stamps = [(part.stat().st_size, part.stat().st_mtime_ns) for part in parts]
        return digest(__version__, model, merger, stamps, self.settings, self.options.precision)

    def boost(self, pixels: np.ndarray, label: str, callbacks: "Callbacks | None" = None) -> "DepthMap":
        from ..boost_core.ops import Pictures
        from ..boost_core.pipeline import SILENT, boost_pictures
        from ..models.outline_network import find_outlines

        merger, backend = self.networks
        with bar(desc=label[-40:], unit="pass", leave=False) as passes:

            def advance(done: int, total: int, _: object) -> None:
                passes.total = total
                passes.update(done - passes.n)

            callbacks = replace(callbacks or SILENT, progress=advance)
            return boost_pictures(Pictures(pixels), backend, merger, find_outlines, self.settings, callbacks=callbacks)[
                0
            ]
