"""The ways in which a depth map can be saved. No torch, so that `--help` is instant."""

from dataclasses import dataclass

from ..boost_core.errors import DepthBoostError, check_choice

FORMATS = ("png", "png-near-black", "exr", "exr-distance")


@dataclass(frozen=True)
class DepthFormat:
    """near, far: the distances of the nearest and farthest points, for exr-distance."""

    name: str = "png"
    near: float = 1.0
    far: float = 10.0
    hard_edges: bool = False

    def __post_init__(self) -> None:
        check_choice("format", self.name, FORMATS)
        if self.name == "exr-distance" and not 0 < self.near < self.far < float("inf"):
            raise DepthBoostError(f"Distances need 0 < near < far; near is {self.near:g} and far is {self.far:g}.")

    @property
    def suffix(self) -> str:
        return "." + self.name[:3]
