"""Every choice in repairing a map and in making a relief of it. No torch, so that `--help` is instant."""

from dataclasses import dataclass

from .errors import check_choice, check_range
from .settings import WRAPS

ACTIONS = ("push to far", "match point", "offset", "smooth")
CONVENTIONS = ("OpenGL", "DirectX")
# Of the short side: the least and the most that a map is smoothed over, and the farthest that a stroke's edge moves.
MIN_RADIUS_PERCENT, MAX_PERCENT = 0.1, 10
MAX_NORMAL_STRENGTH = 20


@dataclass(frozen=True)
class Edit:
    """The keywords of `edit_depth`, which describes them."""

    action: str = "push to far"
    point: tuple[float, float] = (0.5, 0.5)
    offset: float = 0.1
    radius: float = 2
    snap: float = 4

    def __post_init__(self) -> None:
        check_choice("action", self.action, ACTIONS)
        check_range("offset", self.offset, -1, 1)
        check_range("radius", self.radius, MIN_RADIUS_PERCENT, MAX_PERCENT)
        check_range("snap", self.snap, 0, MAX_PERCENT)


@dataclass(frozen=True)
class Relief:
    """The keywords of `to_height` and `to_normals`, which describe them."""

    convention: str = "OpenGL"
    strength: float = 1
    compression: float = 0.5
    wrap: str = "none"

    def __post_init__(self) -> None:
        check_choice("convention", self.convention, CONVENTIONS)
        check_range("strength", self.strength, 0, MAX_NORMAL_STRENGTH)
        check_range("compression", self.compression, 0, 1)
        check_choice("wrap", self.wrap, WRAPS)
