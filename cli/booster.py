"""The networks that the options name, and boosting with them."""

import sys
from argparse import Namespace
from collections.abc import Generator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from .. import __version__
from ..boost_core.options import Boosting
from ..files.atomic import digest, file_stamp
from ..models.catalogue import MERGERS, MODELS, PAPER_MERGER_FILE
from ..models.locate import find, find_file, search_folders
from .batch import StopRun
from .main import explained
from .options import note_overspending, settings_from
from .progress import bar

if TYPE_CHECKING:
    from ..boost_core.clips import Footage
    from ..boost_core.depth_map import DepthMap
    from ..boost_core.pipeline import Callbacks, Networks
    from ..boost_core.planning import ImagePlan

Frame = TypeVar("Frame")


class Booster:
    """Loads its networks when they are first needed, so that a run with nothing to do is instant."""

    def __init__(self, options: Namespace) -> None:
        self.options, self.settings = options, settings_from(options)

    @cached_property
    def networks(self) -> "Networks":
        from ..jobs.networks import networks_of
        from ..models.load import load_backend
        from ..models.mergers import load_merger

        options, folders = self.options, self.options.models_dir
        try:
            merger = load_merger(options.merger, folders)
            backend = load_backend(options.model, device=options.device, precision=options.precision, folders=folders)
        except Exception as error:
            raise StopRun(explained(error)) from error
        print(f"Running {options.model} on {backend.device}", file=sys.stderr)
        return networks_of(backend, merger)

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
        strength: float = Boosting.strength,
    ) -> "DepthMap":
        from ..boost_core.ops import Pictures, as_masks
        from ..boost_core.pipeline import SILENT
        from ..jobs.photo import boost_pictures

        pictures = Pictures(pixels)
        masks = as_masks(mask, pictures.size)
        if base:
            base.check_image(pictures.size)
        networks = self.networks
        given = callbacks or SILENT

        def planned(plans: "Sequence[ImagePlan]") -> None:
            note_overspending(self.options, plans)
            given.plans(plans)

        with bar(desc=label[-40:], unit="pass", leave=False) as passes:

            def advance(done: int, total: int, _: object) -> None:
                passes.total = total
                passes.update(done - passes.n)

            (depth,) = boost_pictures(
                pictures,
                networks,
                self.settings,
                own=[base] if base else None,
                masks=masks,
                strength=strength,
                callbacks=replace(given, plans=planned, progress=advance),
            )
        return depth

    def boost_frames(
        self, footage: "Footage[Frame]", label: str, folder: Path, strength: float = Boosting.strength
    ) -> "Generator[tuple[Frame, DepthMap], None, None]":
        """Each frame with its map. Shots wait in `folder`, since /tmp may be memory."""
        from ..boost_core.pipeline import Callbacks
        from ..jobs.video import boost_frames

        networks = self.networks
        with bar(desc=f"{label[-40:]}: finding cuts", unit=" frames", leave=False) as shown:

            def advance(done: int, total: int, _: object) -> None:
                if shown.total is None:
                    shown.unit = "pass"
                    shown.set_description(label[-40:], refresh=False)
                    shown.reset(total)
                shown.update(done - shown.n)

            callbacks = Callbacks(
                progress=advance,
                frame_read=lambda: shown.update(shown.total is None),
                frame_done=lambda count: shown.set_postfix_str(f"{count} frames written"),
            )
            yield from boost_frames(footage, networks, self.settings, folder, strength, callbacks)

    def _weights(self) -> list[Path]:
        """The files and folders that the networks come from, but for our own. Empty if one is not on disk."""
        model, merger, folders = self.options.model, self.options.merger, search_folders(self.options.models_dir)
        places = [find(MODELS[model], folders) if model in MODELS else Path(model)]
        if merger == "paper-unet":
            places.append(find_file([PAPER_MERGER_FILE], folders))
        elif merger not in MERGERS:
            places.append(Path(merger))
        return [] if None in places else [place for place in places if place]
