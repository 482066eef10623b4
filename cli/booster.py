"""The networks that the options name, and boosting with them."""

import sys
from argparse import Namespace
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import __version__
from ..boost_core.options import Boosting
from ..files.atomic import digest, file_stamp
from ..models.catalogue import MERGERS, MODELS, PAPER_MERGER_FILE
from ..models.locate import find, find_file, search_folders
from .batch import StopRun, bar
from .main import explained
from .options import note_overspending, settings_from

if TYPE_CHECKING:
    from ..boost_core.clips import Footage
    from ..boost_core.depth_map import DepthMap
    from ..boost_core.planning import ImagePlan
    from ..boost_core.tasks import Callbacks, Networks


class Booster:
    """Loads its networks when they are first needed, so that a run with nothing to do is instant."""

    def __init__(self, options: Namespace) -> None:
        self.options = options
        self.settings = settings_from(options)
        # Of the latest picture or video, in native passes.
        self.cost = 0.0

    @cached_property
    def networks(self) -> Networks:
        from ..jobs.networks import networks_of
        from ..models.load import load_backend
        from ..models.mergers import load_merger

        options = self.options
        folders = self.options.models_dir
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

    def boost(self, pixels: np.ndarray, label: str, stages: Callbacks | None = None, **given: Any) -> DepthMap:
        """`given`: any of the `own` maps, the `masks` and the `strength` that `boost_pictures` takes."""
        from ..boost_core.ops import Pictures
        from ..jobs.photo import boost_pictures

        pictures = Pictures(pixels)
        for base in given.get("own") or ():
            base.check_image(pictures.size)
        networks = self.networks
        with self._progress(label, stages) as callbacks:
            return boost_pictures(pictures, networks, self.settings, callbacks=callbacks, **given)[0]

    def boost_frames[Frame](
        self, footage: Footage[Frame], label: str, folder: Path, strength: float = Boosting.strength
    ) -> Generator[tuple[Frame, DepthMap]]:
        """Each frame with its map. Shots wait in `folder`, since /tmp may be memory."""
        from ..jobs.video import boost_frames

        networks = self.networks
        with self._progress(label) as callbacks:
            yield from boost_frames(footage, networks, self.settings, folder, strength, callbacks)

    @contextmanager
    def _progress(self, label: str, stages: Callbacks | None = None) -> Iterator[Callbacks]:
        """A bar of passes. Until they are known, it counts the frames that are read."""
        from ..boost_core.planning import spent_in_words
        from ..boost_core.tasks import SILENT, Callbacks

        given = stages or SILENT

        def planned(plans: Sequence[ImagePlan]) -> None:
            note_overspending(self.options, plans)
            given.plans(plans)

        def spent(passes: int, cost: float) -> None:
            self.cost = cost
            shown.write(f"{label}: {spent_in_words(passes, cost)}", file=sys.stderr)

        def advance(done: int, total: int, _: object) -> None:
            if shown.total is None:
                shown.reset(total)
            shown.total = total
            shown.update(done - shown.n)

        with bar(desc=label[-40:], unit="", leave=False) as shown:
            yield Callbacks(
                planned,
                advance,
                given.base,
                frame_read=lambda: shown.update(shown.total is None),
                frame_done=lambda count: shown.set_postfix_str(f"{count} frames written"),
                spent=spent,
            )

    def _weights(self) -> list[Path]:
        """The files and folders that the networks come from, but for our own. Empty if one is not on disk."""
        model = self.options.model
        merger = self.options.merger
        folders = search_folders(self.options.models_dir)
        places = [find(MODELS[model], folders) if model in MODELS else Path(model)]
        if merger == "paper-unet":
            places.append(find_file([PAPER_MERGER_FILE], folders))
        elif merger not in MERGERS:
            places.append(Path(merger))
        return [] if None in places else [place for place in places if place]
