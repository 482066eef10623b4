"""Finding black bars and plain borders."""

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


def find_content(picture: Tensor, wraps: tuple[bool, bool]) -> Box:
    """The part of a picture inside its bars. An axis that wraps has none."""
    size = Size.of(picture.shape)
    lines = picture[0, :, :, :: max(1, size.width // SAMPLES)], picture[0, :, :: max(1, size.height // SAMPLES)].mT
    (top, top_black), (bottom, bottom_black), (left, left_black), (right, right_black) = bars = [
        bar
        for each, wrapped in zip(lines, wraps, strict=True)
        for bar in ([(0, False)] * 2 if wrapped else _bars(each))
    ]
    # Alone, a plain strip may be a sky or a floor, and a black one along the bottom may be a wall against the light.
    if not (top and bottom):
        top, bottom = top * top_black, bottom * bottom_black * bool(left or right)
    if not (left and right):
        left, right = left * left_black, right * right_black
    content = Box(top, left, size.height - top - bottom, size.width - left - right)
    whole = Box(0, 0, *size)
    if not any(depth for depth, _ in bars) or any(
        kept < LEAST_CONTENT * side for kept, side in zip(content.size, size, strict=True)
    ):
        return whole
    # A plain card on a plain ground is a picture of a card.
    inside = picture[..., content.rows, content.columns][..., EDGE_LINES:-EDGE_LINES:4, EDGE_LINES:-EDGE_LINES:4]
    return content if inside.numel() and (inside.amax((2, 3)) - inside.amin((2, 3))).max() > TOLERANCE else whole


def _bars(lines: Tensor) -> list[tuple[int, bool]]:
    """For each end of (3, lines, samples): its bar's depth in lines, and whether it is black."""
    ends = [lines, lines.flip(1)]
    colours = [each[:, 0].median(1).values.short() for each in ends]
    blacks = [bool(colour.max() <= BLACK) for colour in colours]
    alike = bool((colours[0] - colours[1]).abs().max() <= TOLERANCE)
    shares = [
        _shares(each, colour) if alike or black else []
        for each, colour, black in zip(ends, colours, blacks, strict=True)
    ]
    depths = [_straight_edge(each) for each in shares]
    if all(blacks) and not all(depths):
        # In a dark picture an edge may not show, but bars are as deep as each other.
        first, second = (next((line for line, share in enumerate(each) if share < 1), 0) for each in shares)
        depths = [first, second] if abs(first - second) <= 1 and any(depths) else depths
    return list(zip(depths, blacks, strict=True))


def _shares(lines: Tensor, colour: Tensor) -> list[float]:
    """How much of each line has this colour, leaving out the bars that run across the lines."""
    if (lines[:, 0].short() - colour[:, None]).abs().amax(0).le(TOLERANCE).float().mean() < EDGE_SHARES[0]:
        return []
    plain = (lines.short() - colour[:, None, None]).abs_().amax(0) <= TOLERANCE
    shares: list[float] = plain[:, ~plain.all(0)].float().mean(1).nan_to_num(1).tolist()
    return shares


def _straight_edge(shares: list[float]) -> int:
    inside, outside = EDGE_SHARES
    end = next((line for line, share in enumerate(shares) if share < LEAST_SHARE), 0)
    before, after = shares[max(0, end - EDGE_LINES) : end], shares[end : end + EDGE_LINES]
    return end if end and max(before) >= inside and min(after) <= outside else 0
