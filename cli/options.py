"""From the options that several commands share to what they stand for."""

from argparse import Namespace
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from .. import __version__
from ..boost_core.settings import PRESETS, Settings
from ..files.atomic import digest
from ..models.catalogue import MERGERS, MODELS

if TYPE_CHECKING:
    from ..boost_core.backend import Backend
    from ..boost_core.depth_map import DepthMap
    from ..boost_core.merge import Merger


def settings_from(options: Namespace) -> Settings:
    preset = PRESETS[options.preset]
    return preset if options.budget is None else replace(preset, budget=options.budget)


def backend_from(options: Namespace) -> "Backend":
    from ..models.load import load_backend

    return load_backend(options.model, device=options.device, precision=options.precision, folders=options.models_dir)


class Booster:
    """Loads its networks when they are first needed, so that a run with nothing to do is instant."""

    def __init__(self, options: Namespace) -> None:
        self.options, self.settings = options, settings_from(options)

    @cached_property
    def networks(self) -> "tuple[Merger, Backend]":
        from ..models.mergers import load_merger

        return load_merger(self.options.merger, self.options.models_dir), backend_from(self.options)

    @property
    def identity(self) -> str:
        """Changes whenever the result would."""
        model, merger = self.options.model, self.options.merger
        files = [Path(name) for name, fixed in ((model, MODELS), (merger, MERGERS)) if name not in fixed]
        parts = [part for path in files for part in (path, *sorted(path.glob("*"))) if part.is_file()]
        stamps = [(part.stat().st_size, part.stat().st_mtime_ns) for part in parts]
        return digest(__version__, model, merger, stamps, self.settings, self.options.precision)

    def boost(self, pixels: np.ndarray, label: str) -> "DepthMap":
        from ..api import boost_maps

        merger, backend = self.networks
        with tqdm(desc=label[-40:], unit="pass", leave=False) as bar:

            def advance(done: int, total: int) -> None:
                bar.total = total
                bar.update(done - bar.n)

            return boost_maps(pixels, backend, self.settings, merger=merger, progress=advance)[0]
