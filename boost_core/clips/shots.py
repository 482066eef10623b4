"""Finding a clip's cuts."""

from collections.abc import Iterable
from itertools import pairwise

from torch import Tensor

from ..ops import Size, view
from .flow import follow

# Cuts are looked for at this long side.
CUT_SIDE = 128
# It is a cut when less than this share of the picture matches the frame before.
CUT_SHARE = 0.4


def find_shots(pictures: Iterable[Tensor]) -> list[range]:
    small = [view(picture, Size.of(picture.shape).within(CUT_SIDE)) for picture in pictures]
    cuts = [index for index, pair in enumerate(pairwise(small), 1) if follow(*pair)[1].mean() < CUT_SHARE]
    return [range(*ends) for ends in pairwise([0, *cuts, len(small)])]
