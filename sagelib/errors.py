"""Mistakes that the user can fix, as opposed to faults in the library."""

from collections.abc import Iterator
from contextlib import contextmanager


class _NoTraceback:
    def _render_traceback_(self) -> list[str]:
        return [str(self)]


class UserError(_NoTraceback, ValueError):
    """Shown as one message with no traceback, by the commands and in notebooks."""


class Stopped(_NoTraceback, KeyboardInterrupt):
    """Ctrl-C or Jupyter's stop button, once the work so far is saved. It stops Run All, with one line."""


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file name or a line in front of any `UserError` raised inside."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


def excerpt(text: str) -> str:
    """Enough of a text to find it again."""
    return repr(text if len(text) <= 20 else text[:20] + "…")


def first_line(error: BaseException) -> str:
    """Another library's error, short enough to quote in ours."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
