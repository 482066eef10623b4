"""`depth-boost stereo`: photos and videos for two eyes."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..boost_core.errors import DepthBoostError
from ..boost_core.options import LAYOUTS, Stereo
from ..files.formats import is_video
from ..files.photos.colour import curve_of
from ..files.photos.images import read_srgb
from ..files.photos.photo import Photo, straight
from .effects import Files
from .sources import InputFile
from .views import ViewEffect

if TYPE_CHECKING:
    from ..boost_core.views import Pair
    from ..files.video.reading import Video
    from ..jobs.video_stereo import VideoStereo


class StereoCommand(ViewEffect):
    def __init__(self, options: Namespace) -> None:
        self._stereo = Stereo.among(vars(options))
        super().__init__(options, LAYOUTS[self._stereo.layout])

    def result_of(self, source: InputFile, form: str | None) -> tuple[Path, bool]:
        if is_video(source.path) and self.options.uncovered:
            raise DepthBoostError("--uncovered is for photos. Give it one of the video's frames.")
        if is_video(source.path):
            return self.video_of(source, self._video_stereo)
        if self.options.uncovered:
            return self.mask_of(source, lambda photo, files: self._pair(source, photo, files).uncovered())

        def both_eyes(photo: Photo, files: Files) -> Photo:
            return Photo(self._pair(source, photo, files).image().cpu().numpy(), photo.tags)

        return self.picture_of(source, form, both_eyes)

    def _pair(self, source: InputFile, photo: Photo, files: Files) -> Pair:
        """In the light that the photo's profile states."""
        from ..boost_core.layers import Coding
        from ..jobs.views import stereo_pairs
        from ..models.devices import choose_device

        depth, matte, plate = self.given(source, photo, files, lambda each: straight(each).pixels)
        coding = Coding(photo.is_linear, curve_of(photo))
        device = choose_device(self.options.device)
        pixels = straight(photo).pixels
        return next(stereo_pairs(pixels, [depth], self.pivot, self._stereo, [matte], [plate], coding, device))

    def _video_stereo(self, video: Video, files: Files, **others: Any) -> VideoStereo:
        from ..jobs.video_stereo import VideoStereo

        plate = read_srgb(files["plate"]) if "plate" in files else None
        return VideoStereo(video, self.pivot, self._stereo, plate, **others)


def main(options: Namespace) -> int:
    return StereoCommand(options).run()
