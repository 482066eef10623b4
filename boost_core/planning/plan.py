"""Which views of an image the network is shown, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from torch import Tensor

from ..errors import MAX_PASSES, DepthBoostError
from ..framing import Framing
from ..ops import Box, Size
from ..spec import BackendSpec
from .likeness import check_same_photo, thumbnail_of


@dataclass(frozen=True)
class Patch:
    """A box on its level's canvas, and the input size of each pass over it: two make a double estimate."""

    box: Box
    inputs: tuple[Size, ...]
    mirrored: bool = False


@dataclass(frozen=True)
class Level:
    """Patches cut from the image resized to `canvas`, and merged at that size.

    Where patches overlap they are averaged, or, if `ordered`, later ones cover earlier ones.
    Shapes larger than `crossover`, as a share of a patch's side, come from the base; smaller ones from the patch.
    """

    canvas: Size
    patches: tuple[Patch, ...]
    ordered: bool = False
    crossover: float = 0.2

    @classmethod
    def whole(cls, size: Size) -> Level:
        return cls(size, (Patch(Box(0, 0, *size), (size,)),))

    @property
    def inputs(self) -> list[Size]:
        return [size for patch in self.patches for size in patch.inputs]

    def cost(self, spec: BackendSpec) -> float:
        return sum(map(spec.cost, self.inputs))


@dataclass(frozen=True)
class Plan:
    """Levels from coarse to fine. Frames of a clip with the same `shot` number share their plan."""

    framing: Framing
    spec: BackendSpec
    levels: tuple[Level, ...]
    shot: int | None = None
    thumbnail: Tensor | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if max(self.passes, round(self.cost)) > MAX_PASSES:
            raise DepthBoostError(
                f"This plan has {cost_in_words([self])}, past the limit of {MAX_PASSES} an image. Lower the budget."
            )

    def __add__(self, later: Plan) -> Plan:
        return replace(self, levels=self.levels + later.levels)

    def check_photo(self, image: Tensor, name: str = "the plan") -> None:
        """Refuses an (H, W, C) image other than the one that this was made for, or a graded copy of it."""
        self.framing.check_image(Size(*image.shape[:2]))
        check_same_photo(thumbnail_of(image), self.thumbnail, f"The image and {name}")

    @property
    def image(self) -> Size:
        return self.framing.image

    @property
    def passes(self) -> int:
        return sum(len(level.inputs) for level in self.levels)

    @property
    def cost(self) -> float:
        """In passes at the backend's native size."""
        return sum(level.cost(self.spec) for level in self.levels)


def cost_in_words(plans: Sequence[Plan]) -> str:
    return spent_in_words(sum(plan.passes for plan in plans), sum(plan.cost for plan in plans))


def spent_in_words(passes: int, cost: float) -> str:
    return f"{passes} {'pass' if passes == 1 else 'passes'}, costing {cost:.1f} at native size"


def overspending_in_words(bases: Sequence[Plan], budget: float) -> str:
    """Why these double estimates cost more than the budget, or nothing if they do not."""
    dearest = max(bases, key=lambda base: base.cost)
    if round(dearest.cost, 1) <= budget:
        return ""
    over = f"The base is always made, and alone costs {dearest.cost:.1f}: over the budget of {budget:g}."
    return f"{over} With high_view none, as in the preset fast, it costs less." if len(dearest.levels) > 1 else over
