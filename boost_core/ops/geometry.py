"""Sizes and rectangles, in whole pixels."""

from types import EllipsisType
from typing import NamedTuple


class Size(NamedTuple):
    height: int
    width: int

    @classmethod
    def of(cls, shape: tuple[int, ...]) -> Size:
        """The last two axes of a tensor's shape."""
        return cls(shape[-2], shape[-1])

    @property
    def area(self) -> int:
        return self.height * self.width

    def scaled(self, factor: float, multiple: int = 1) -> Size:
        return Size(*(max(1, round(side * factor / multiple)) * multiple for side in self))

    def within(self, long_side: int) -> Size:
        """This size, shrunk if need be until its long side fits."""
        return self.scaled(min(1, long_side / max(self)))

    def is_transposed(self, other: Size) -> bool:
        """Whether this has the other's shape on its side, at any scale, and not its shape upright."""
        upright = abs(self.width * other.height - self.height * other.width)
        on_its_side = abs(self.width * other.width - self.height * other.height)
        rounding = max(other)
        return on_its_side <= rounding < upright

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


class Box(NamedTuple):
    top: int
    left: int
    height: int
    width: int

    @classmethod
    def of(cls, rows: slice, columns: slice) -> Box:
        return cls(rows.start, columns.start, rows.stop - rows.start, columns.stop - columns.start)

    @property
    def size(self) -> Size:
        return Size(self.height, self.width)

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def rows(self) -> slice:
        return slice(self.top, self.bottom)

    @property
    def columns(self) -> slice:
        return slice(self.left, self.right)

    @property
    def window(self) -> tuple[EllipsisType, slice, slice]:
        """An index of the last two axes."""
        return ..., self.rows, self.columns

    def within(self, outer: Box) -> Box:
        """Counted from that box's corner."""
        return self._replace(top=self.top - outer.top, left=self.left - outer.left)

    def grown(self, margin: int, bounds: Size) -> Box:
        top = max(0, self.top - margin)
        left = max(0, self.left - margin)
        return Box(
            top, left, min(bounds.height, self.bottom + margin) - top, min(bounds.width, self.right + margin) - left
        )

    def around(self, other: Box) -> Box:
        """The least box that holds both."""
        top = min(self.top, other.top)
        left = min(self.left, other.left)
        return Box(top, left, max(self.bottom, other.bottom) - top, max(self.right, other.right) - left)

    def mapped(self, source: Size, target: Size) -> Box:
        """The same part of the picture on a grid of another size; never empty."""
        down = target.height / source.height
        across = target.width / source.width
        top = min(round(self.top * down), target.height - 1)
        left = min(round(self.left * across), target.width - 1)
        return Box(top, left, max(1, round(self.bottom * down) - top), max(1, round(self.right * across) - left))
