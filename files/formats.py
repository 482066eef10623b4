"""The ways in which a depth map or a photo can be saved. No torch, so that `--help` is instant."""

from dataclasses import dataclass
from pathlib import Path

from ..boost_core.errors import DepthBoostError
from ..boost_core.notices import notify
from ..boost_core.options import Saving

# Each format for photos, and its extensions, the usual one first.
PHOTO_FORMATS = {"png": (".png",), "jpeg": (".jpg", ".jpeg"), "tiff": (".tif", ".tiff"), "exr": (".exr",)}
VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mts", ".m2ts", ".mpg", ".mpeg", ".mxf", ".wmv"}


@dataclass(frozen=True)
class DepthFormat:
    """near, far: for exr-distance, how far the nearest and farthest points are. None keeps a metric map's own."""

    name: str = Saving.format
    near: float | None = None
    far: float | None = None
    hard_edges: bool = Saving.hard_edges

    def __post_init__(self) -> None:
        Saving.check(format=self.name)
        if self.name == "exr-distance" and self.near is not None and self.far is not None:
            self.distances()

    @property
    def suffix(self) -> str:
        return "." + self.name[:3]

    def distances(self, own: tuple[float, float] = (Saving.near, Saving.far)) -> tuple[float, float]:
        near, far = own[0] if self.near is None else self.near, own[1] if self.far is None else self.far
        if not 0 < near < far < float("inf"):
            raise DepthBoostError(f"Distances need 0 < near < far; near is {near:g} and far is {far:g}.")
        return near, far


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def choose_format(
    name: str | None, default: str, near: float | None, far: float | None, hard_edges: bool
) -> DepthFormat:
    """Whoever gives a distance wants exr-distance, and is told if they have also asked for something else."""
    if near is not None or far is not None:
        if name in (None, "exr-distance"):
            return DepthFormat("exr-distance", near, far, hard_edges)
        notify(f"near and far are not used: they are for exr-distance, and the format is {name}.")
    return DepthFormat(name or default, hard_edges=hard_edges)
