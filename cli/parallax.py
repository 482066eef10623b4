"""`depth-boost parallax`: a photo as a video, or as its frames."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..boost_core.errors import DepthBoostError
from ..boost_core.options import Parallax
from ..files.atomic import temporary_for
from ..files.formats import PHOTO_FORMATS, is_video
from ..files.photos.colour import in_srgb
from ..files.photos.images import mention_gain_map, read_image
from ..files.photos.photo import Photo
from ..files.photos.writing import check_holds, encode_photo
from .batch import bar
from .effects import Files
from .sources import InputFile
from .video import is_finished, write_numbered
from .views import ViewEffect

if TYPE_CHECKING:
    from ..boost_core.views import Move


class ParallaxCommand(ViewEffect):
    def __init__(self, options: Namespace) -> None:
        super().__init__(options, "_parallax")
        self._parallax = Parallax.among(vars(options))

    def makes_video(self, source: Path) -> bool:
        return not self.options.uncovered

    def result_of(self, source: InputFile, form: str | None) -> tuple[Path, bool]:
        if is_video(source.path):
            raise DepthBoostError("Parallax moves through a photo, and this is a video. For a video, use `stereo`.")
        if self.options.uncovered:
            return self.mask_of(source, lambda photo, files: self._move(source, photo, files).uncovered())
        if form in PHOTO_FORMATS:
            return self._frames_of(source, form)
        files = self.files_for(source)
        job = self.job_for(source, ".mp4", files)
        if is_finished(job):
            return job.paths[0], False

        from ..jobs.views import write_move

        move = self._move(source, read_image(source.path), files)
        with temporary_for(job.paths[0]) as temporary, bar(total=len(move), unit="frame", leave=False) as shown:
            write_move(temporary, move, lambda done: shown.update(done - shown.n), job.marks)
            return job.publish([temporary])[0], True

    def _frames_of(self, source: InputFile, form: str) -> tuple[Path, bool]:
        photo = read_image(source.path)
        check_holds(form, Photo(in_srgb(photo)))
        files = self.files_for(source)
        suffix = PHOTO_FORMATS[form][0]
        job = self.job_for(source, suffix, files)

        def encoded() -> Iterator[bytes]:
            for frame in bar(self._move(source, photo, files), unit="frame", leave=False):
                yield encode_photo(Photo(frame.cpu().numpy()), form, False, **job.marks)

        return write_numbered(encoded(), lambda: self._parallax.frames, job, suffix, "_parallax")

    def _move(self, source: InputFile, photo: Photo, files: Files) -> Move:
        from ..jobs.views import move_through
        from ..models.devices import choose_device

        mention_gain_map(source.path)
        depth, matte, plate = self.given(source, photo, files, in_srgb)
        device = choose_device(self.options.device)
        return move_through(in_srgb(photo), depth, self.pivot, self._parallax, matte, plate, device)


def main(options: Namespace) -> int:
    return ParallaxCommand(options).run()
