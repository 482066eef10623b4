"""Every choice about the lens but its focus and its amount of blur."""

from dataclasses import dataclass

from ..errors import check_choice, check_range
from ..settings import WRAPS
from .aperture import Aperture

MAX_BLUR_PERCENT = 10
MAX_SIDE_BLUR = 4
MAX_HIGHLIGHT_RECOVERY = 2
MAX_SEED = 2**32 - 1
# A wide aperture gathers more light, so a real lens shows a little less grain than the sharp photo has.
GRAIN = 0.7
ROUND = Aperture()


@dataclass(frozen=True)
class Lens:
    """The keywords of `defocus`, which describes them. curve: a colour profile's or HDR's, as `Coding` takes it."""

    sharp_zone: float = 0
    aperture: Aperture = ROUND
    highlight_gain: float = 0
    input_is_linear: bool = False
    highlight_recovery: float = 1
    near_blur: float = 1
    far_blur: float = 1
    keep_matte_sharp: bool = False
    grain: float = 0
    seed: int = 0
    wrap: str = "none"
    curve: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        check_range("sharp_zone", self.sharp_zone, 0, 1e12)
        check_range("highlight_gain", self.highlight_gain, 0, 100)
        check_range("highlight_recovery", self.highlight_recovery, 0, MAX_HIGHLIGHT_RECOVERY)
        check_range("near_blur", self.near_blur, 0, MAX_SIDE_BLUR)
        check_range("far_blur", self.far_blur, 0, MAX_SIDE_BLUR)
        check_range("grain", self.grain, 0, 1)
        check_range("seed", self.seed, 0, MAX_SEED)
        check_choice("wrap", self.wrap, WRAPS)
