"""Finding black bars and plain borders."""

from typing import NamedTuple

from torch import Tensor

from ..ops import Box, Size

# Each line is judged by this many of its pixels.
SAMPLES = 512
# In grey levels: how far JPEG's ringing strays from a bar's colour, and the brightest black, with video's 16 in it.
TOLERANCE = 10
BLACK = 24
# A bar's edge is straight: within this many lines, the share of pixels with its colour falls between these two.
EDGE_LINES = 3
EDGE_SHARES = (0.9, 0.3)
# No line of a bar has less of its colour than this, even under subtitles.
LEAST_SHARE = 0.5
# The picture keeps at least this share of each side.
LEAST_CONTENT = 0.2
# A bar's edge runs along at least this share of the picture, unlike that of a box on a plain ground.
LEAST_SPAN = 0.75


class Bars(NamedTuple):
    """Along one axis: each end's depth in lines and whether it is black; and how far along their edges run."""

    depths: tuple[int, int] = (0, 0)
    blacks: tuple[bool, bool] = (False, False)
    span: float = 0


def find_content(picture: Tensor, wraps: tuple[bool, bool]) -> Box:
    """The part of a picture inside its bars. An axis that wraps has none."""
    size = Size.of(picture.shape)
    lines = picture[0, :, :, :: max(1, size.width // SAMPLES)], picture[0, :, :: max(1, size.height // SAMPLES)].mT
    down, across = (Bars() if wrapped else _bars(each) for each, wrapped in zip(lines, wraps, strict=True))
    (top, bottom), (left, right) = down.depths, across.depths
    # Alone, a plain strip may be a sky or a floor, and a black one along the bottom may be a wall against the light.
    if not (top and bottom):
        top, bottom = top * down.blacks[0], bottom * down.blacks[1] * bool(left or right)
    if not (left and right):
        left, right = left * across.blacks[0], right * across.blacks[1]
    content, whole = Box(top, left, size.height - top - bottom, size.width - left - right), Box(0, 0, *size)
    shares = content.height / size.height, content.width / size.width
    edged = (not (left or right) or across.span >= LEAST_SPAN * shares[0]) and (
        not (top or bottom) or down.span >= LEAST_SPAN * shares[1]
    )
    if content == whole or min(shares) < LEAST_CONTENT or not edged:
        return whole
    # A plain card on a plain ground is a picture of a card.
    inside = picture[..., content.rows, content.columns][..., EDGE_LINES:-EDGE_LINES:4, EDGE_LINES:-EDGE_LINES:4]
    return content if inside.numel() and (inside.amax((2, 3)) - inside.amin((2, 3))).max() > TOLERANCE else whole


def _bars(lines: Tensor) -> Bars:
    """`lines` is (3, lines, samples)."""
    ends = [lines, lines.flip(1)]
    colours = [each[:, 0].median(1).values.short() for each in ends]
    blacks = [bool(colour.max() <= BLACK) for colour in colours]
    alike = bool((colours[0] - colours[1]).abs().max() <= TOLERANCE)
    found = [
        _shares(each, colour) if alike or black else ([], 0.0)
        for each, colour, black in zip(ends, colours, blacks, strict=True)
    ]
    shares, spans = zip(*found, strict=True)
    first, second = (_straight_edge(*each) for each in zip(shares, ends, colours, strict=True))
    if all(blacks) and bool(first) != bool(second):
        # In a dark picture one edge may not show, but bars are as deep as each other.
        plain = [next((line for line, share in enumerate(each) if share < 1), 0) for each in shares]
        first, second = plain if abs(plain[0] - plain[1]) <= 1 else (first, second)
    return Bars((first, second), (blacks[0], blacks[1]), max(spans))


def _shares(lines: Tensor, colour: Tensor) -> tuple[list[float], float]:
    """How much of each line has this colour, leaving out any bars across the lines; and the share that is left."""
    if (lines[:, 0].short() - colour[:, None]).abs().amax(0).le(TOLERANCE).float().mean() < EDGE_SHARES[0]:
        return [], 0
    plain = (lines.short() - colour[:, None, None]).abs_().amax(0) <= TOLERANCE
    varied = ~plain.all(0)
    return plain[:, varied].float().mean(1).nan_to_num(1).tolist(), varied.float().mean().item()


def _straight_edge(shares: list[float], lines: Tensor, colour: Tensor) -> int:
    inside, outside = EDGE_SHARES
    end = next((line for line, share in enumerate(shares) if share < LEAST_SHARE), 0)
    before, after = shares[max(0, end - EDGE_LINES) : end], shares[end : end + EDGE_LINES]
    if not end or max(before) < inside or min(after) > outside:
        return 0
    # A gradient leaves any tolerance along a straight line too, but only just.
    distances = (lines[:, end + len(after) - 1].short() - colour[:, None]).abs().amax(0)
    return end if distances[distances > TOLERANCE].median() > 2 * TOLERANCE else 0
