"""What `stereo` and `parallax` share."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..boost_core.options import Pivoting
from ..files.photos.images import read_image, read_mask
from ..files.photos.photo import Photo, with_type
from ..files.photos.writing import encode_photo
from .effects import Effect, Files
from .sources import InputFile

if TYPE_CHECKING:
    from torch import Tensor

    from ..boost_core.depth_map import DepthMap


class Given(NamedTuple):
    depth: DepthMap
    matte: np.ndarray | None
    plate: np.ndarray | None


class ViewEffect(Effect):
    def __init__(self, options: Namespace, ending: str) -> None:
        super().__init__(options, "_uncovered" if options.uncovered else ending)
        self.pivot = options.pivot_point or options.pivot
        if options.pivot is not None:
            Pivoting.check(pivot=options.pivot)

    def given(self, source: InputFile, photo: Photo, files: Files, pixels_of: Callable[[Photo], np.ndarray]) -> Given:
        """All is checked before a network runs. pixels_of: reads the plate as the photo is read."""
        from ..files.photos.colour import for_networks
        from ..jobs.views import check_view

        matte = read_mask(files["matte"]) if "matte" in files else None
        plate = pixels_of(read_image(files["plate"])) if "plate" in files else None
        check_view(photo.pixels.shape[:2], self.pivot, matte, plate)
        depth = self.depth_for(source, files)
        return Given(depth(for_networks(photo)) if callable(depth) else depth, matte, plate)

    def mask_of(self, source: InputFile, find: Callable[[Photo, Files], Tensor]) -> tuple[Path, bool]:
        files = self.files_for(source)
        job = self.job_for(source, ".png", files)
        if job.finished:
            return job.paths[0], False
        mask = with_type(find(read_image(source.path), files).numpy()[..., None], np.uint8)
        return job.save([encode_photo(Photo(mask), "png", False, **job.marks)])[0], True
