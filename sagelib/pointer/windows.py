"""A text of any length, as overlapping windows that the encoder can read."""

from collections.abc import Iterator
from typing import NamedTuple


class Window(NamedTuple):
    start: int
    end: int  # excluded
    left: float  # it predicts the spans whose middle lies from here
    right: float  # to just before here

    def answers_for(self, start: int, end: int) -> bool:
        """Of the windows that hold a span (its end included), the one in which it is most central decides."""
        return self.left <= (start + end + 1) / 2 < self.right

    def moved(self, by: int) -> "Window":
        return Window(self.start + by, self.end + by, self.left + by, self.right + by)


def windows(length: int, size: int) -> Iterator[Window]:
    """Each starts half a window after the last, so a span of up to size / 2 lies whole in the one that has it."""
    start, left = 0, 0.0
    while start + size < length:
        following = min(start + size // 2, length - size)
        right = (start + following + size) / 2  # halfway between the two windows' middles
        yield Window(start, start + size, left, right)
        start, left = following, right
    yield Window(start, length, left, length)
