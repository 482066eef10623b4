"""`depth-boost defocus`: photos and videos through a lens."""

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..boost_core.errors import DepthBoostError
from ..boost_core.options import Lens, following_of
from ..files.formats import is_video
from ..files.photos.images import read_mask
from ..files.photos.photo import Photo
from .effects import Effect, Files
from .options import focus_from
from .sources import InputFile

if TYPE_CHECKING:
    from ..files.video.reading import Video
    from ..jobs.video_lens import VideoLens


class Defocus(Effect):
    def __init__(self, options: Namespace) -> None:
        super().__init__(options, "_defocus")
        self._lens = Lens.among(vars(options) | {"wrap": self.booster.settings.wrap})
        self._following = following_of(options.pull_point or options.pull_to, vars(options))

    def result_of(self, source: InputFile, form: str | None) -> tuple[Path, bool]:
        if is_video(source.path):
            return self.video_of(source, self._video_lens)
        if self._following.pull_by != "none":
            raise DepthBoostError("A focus pull needs a video. Leave out --pull-to and --pull-point for a photo.")
        return self.picture_of(source, form, partial(self._blurred, source))

    def _blurred(self, source: InputFile, photo: Photo, files: Files) -> Photo:
        from ..jobs.lens import blur_photo
        from ..models.devices import choose_device

        depth = self.depth_for(source, files)
        matte = read_mask(files["matte"]) if "matte" in files else None
        focus = focus_from(self.options, files)
        return blur_photo(photo, depth, focus, self._lens, matte, choose_device(self.options.device))

    def _video_lens(self, video: Video, files: Files, **others: Any) -> VideoLens:
        from ..jobs.video_lens import VideoLens

        return VideoLens(video, focus_from(self.options, files), self._following, self._lens, **others)


def main(options: Namespace) -> int:
    return Defocus(options).run()
