"""The networks that the options name, and boosting with them."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from .. import __version__
from ..files.atomic import digest, file_stamp
from ..models.catalogue import MERGERS, MODELS, PAPER_MERGER_FILE
from ..models.locate import find, find_file, search_folders
from .batch import StopRun
from .main import explained
from .options import note_overspending, settings_from
from .progress import bar

if TYPE_CHECKING:
    from ..boost_core.depth_map import DepthMap
    from ..boost_core.estimating import Backend
    from ..boost_core.merging import Merger
    from ..boost_core.pipeline import Callbacks
    from ..boost_core.planning import ImagePlan


class Booster:
    """Loads its networks when they are first needed, so that a run with nothing to do is instant."""

    def __init__(self, options: Namespace) -> None:
        self.options, self.settings = options, settings_from(options)

    @cached_property
    def networks(self) -> "tuple[Merger, Backend]":
        from ..models.load import load_backend
        from ..models.mergers import load_merger

        options, folders = self.options, self.options.models_dir
        try:
            merger = load_merger(options.merger, folders)
            backend = load_backend(options.model, device=options.device, precision=options.precision, folders=folders)
        except Exception as error:
            raise StopRun(explained(error)) from error
        print(f"Running {options.model} on {backend.device}", file=sys.stderr)
        return merger, backend

    @cached_property
    def identity(self) -> str:
        """Changes whenever the result would, as when other weights are put under a model's name."""
        # A model that is not on disk is fetched first.
        places = self._weights() or (self.networks and self._weights())
        parts = [part for path in places for part in (path, *sorted(path.glob("*"))) if part.is_file()]
        stamps = [file_stamp(part) for part in parts]
        options = self.options
        return digest(__version__, options.model, options.merger, stamps, self.settings, options.precision)

    def boost(
        self,
        pixels: np.ndarray,
        label: str,
        callbacks: "Callbacks | None" = None,
        *,
        base: "DepthMap | None" = None,
        mask: np.ndarray | None = None,
        strength: float = 1,
    ) -> "DepthMap":
        from ..boost_core.ops import Pictures, as_masks
        from ..boost_core.pipeline import SILENT, boost_pictures
        from ..models.outline_network import find_outlines

        pictures = Pictures(pixels)
        masks = as_masks(mask, pictures.size)
        if base:
            base.check_image(pictures.size)
        (merger, backend), given = self.networks, callbacks or SILENT

        def planned(plans: "Sequence[ImagePlan]") -> None:
            note_overspending(self.options, plans)
            if given.plans:
                given.plans(plans)

        with bar(desc=label[-40:], unit="pass", leave=False) as passes:

            def advance(done: int, total: int, _: object) -> None:
                passes.total = total
                passes.update(done - passes.n)

            (depth,) = boost_pictures(
                pictures,
                backend,
                merger,
                find_outlines,
                self.settings,
                own=[base] if base else None,
                masks=masks,
                strength=strength,
                callbacks=replace(given, plans=planned, progress=advance),
            )
        return depth

    def _weights(self) -> list[Path]:
        """The files and folders that the networks come from, but for our own. Empty if one is not on disk."""
        model, merger, folders = self.options.model, self.options.merger, search_folders(self.options.models_dir)
        places = [find(MODELS[model], folders) if model in MODELS else Path(model)]
        if merger == "paper-unet":
            places.append(find_file([PAPER_MERGER_FILE], folders))
        elif merger not in MERGERS:
            places.append(Path(merger))
        return [] if None in places else [place for place in places if place]
