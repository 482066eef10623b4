"""What planning needs to know about a depth network. No weights, and no torch."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from .errors import check_choice, check_range

if TYPE_CHECKING:
    from .ops import Size

Kind = Literal["inverse depth", "depth", "metric depth"]
KINDS: tuple[Kind, ...] = ("inverse depth", "depth", "metric depth")
NATIVE_SIZES = (64, 2048)


@dataclass(frozen=True)
class BackendSpec:
    """A network's contract.

    native_size: the side that it was trained at, which the paper calls its receptive field.
    multiple: both sides of an input must be multiples of this.
    kind: "inverse depth" and "depth" are known up to a scale and a shift; "metric depth" has no shift.
    attention_share: the part of a native pass whose cost grows with the square of the area.
    """

    native_size: int
    multiple: int = 1
    kind: Kind = "inverse depth"
    attention_share: float = 0.0
    convolutional: bool = False
    licence: str = "unknown"

    def __post_init__(self) -> None:
        check_range("native_size", self.native_size, *NATIVE_SIZES)
        check_range("multiple", self.multiple, 1, self.native_size)
        check_choice("kind", self.kind, KINDS)

    def cost(self, size: Size) -> float:
        """The arithmetic of one pass at `size`, in native passes."""
        area = size.area / self.native_size**2
        return area * (1 + self.attention_share * (area - 1))
