"""Finding bars. They come in pairs, on opposite sides, in one grainless colour, and end at a straight edge."""

from torch import Tensor

from ..ops import Box, Size

# Each line is judged by this many of its pixels.
SAMPLES = 512
GRAIN = 2  # How many grey levels a bar's outermost line strays from its colour.
RINGING = 12  # And JPEG's ringing, at its edge.
# Within this many lines, the share of pixels with the bar's colour falls between these two. Whatever reaches across
# an edge, such as the handle of a mug, shows that it is not a bar's.
EDGE_LINES = 3
EDGE_SHARES = (0.99, 0.3)
# No line of a bar has less of its colour than this, even under subtitles.
LEAST_SHARE = 0.5
# The picture keeps at least this share of each side.
LEAST_CONTENT = 0.2


def find_content(picture: Tensor, wraps: tuple[bool, bool]) -> Box:
    """The part of a picture inside its bars. An axis that wraps has none."""
    content = whole = Box(0, 0, *Size.of(picture.shape))
    # Wide bars at the sides hide the others until they have been cut off.
    for is_across in (False, True, False):
        if wraps[is_across]:
            continue
        inside = picture[0][content.window]
        first, last = _bars(inside.mT if is_across else inside)
        if is_across:
            content = content._replace(left=content.left + first, width=content.width - first - last)
        else:
            content = content._replace(top=content.top + first, height=content.height - first - last)
    # A plain card on a plain ground is a picture of a card.
    inside = picture[content.window][..., EDGE_LINES:-EDGE_LINES:4, EDGE_LINES:-EDGE_LINES:4]
    if content == whole or not inside.numel() or (inside.amax((2, 3)) - inside.amin((2, 3))).max() <= RINGING:
        return whole
    return content


def _bars(lines: Tensor) -> tuple[int, int]:
    """Of (3, lines, length), how many at each end are bars."""
    lines = lines[..., :: max(1, lines.shape[2] // SAMPLES)].short()
    colour = lines[:, 0].median(1).values[:, None, None]
    if (lines[:, [0, -1]] - colour).abs().amax(0).le(GRAIN).float().mean() < EDGE_SHARES[0]:
        return 0, 0
    distances = (lines - colour).abs().amax(0)
    first = _straight_edge(distances)
    last = _straight_edge(distances.flip(0))
    if not (first and last):
        # In a dark picture each edge may show only in part, but the bars are as deep as each other.
        first = last = _straight_edge(distances.maximum(distances.flip(0)))
    return (first, last) if len(distances) - first - last >= LEAST_CONTENT * len(distances) else (0, 0)


def _straight_edge(distances: Tensor) -> int:
    """From each pixel's distance to the bar's colour, the line at which the bar ends, or 0."""
    shares = (distances <= RINGING).float().mean(1).tolist()
    end = next((line for line, share in enumerate(shares) if share < LEAST_SHARE), 0)
    if not end or max(shares[max(0, end - EDGE_LINES) : end]) < EDGE_SHARES[0]:
        return 0
    # A gradient leaves any tolerance along a straight line too, but only just.
    beyond = distances[end : end + EDGE_LINES]
    is_abrupt = beyond[-1].median() > 1.5 * RINGING
    return end if is_abrupt and min(shares[end : end + EDGE_LINES]) <= EDGE_SHARES[1] else 0
