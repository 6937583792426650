"""One look for every progress bar."""

import sys
from collections.abc import Iterable
from html import escape
from typing import Any

from tqdm import tqdm


class NotebookBar(tqdm):
    """A bar in plain HTML, which empties its output when it closes.

    tqdm's own is a widget, and a saved notebook shows "model not found" for a widget whose kernel is gone.
    """

    output: Any = None

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options | {"leave": False})  # the Hub's downloads would leave theirs

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        """Draw the bar. tqdm passes an empty message to remove it."""
        from IPython.display import display

        content = {}
        if msg != "":
            text = self.format_meter(**self.format_dict | {"ncols": 0})  # with no bar of characters
            bar = f'<progress value="{self.n}" max="{self.total}"></progress>'
            content = {"text/plain": text, "text/html": f"{bar} {escape(text)}"}
        if self.output:
            self.output.update(content, raw=True)
        elif content:
            self.output = display(content, raw=True, display_id=True)

    def clear(self, nolock: bool = False) -> None:
        """Do nothing, since the bar has an output of its own and is never in the way of what is printed."""


def notebook_bar() -> type[NotebookBar] | None:
    """Return the class of bar to use in a notebook, or None outside one."""
    return NotebookBar if "IPython" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel") else None


def progress(description: str, total: int, unit: str = "sentence", items: Iterable[Any] | None = None) -> Any:
    """A bar with the time left. It appears once the work has taken a second, and seldom writes to a log file."""
    interval = 0.5 if notebook_bar() or sys.stderr.isatty() else 30
    bar = notebook_bar() or tqdm
    return bar(items, description, total, leave=False, unit=unit, delay=1, mininterval=interval, smoothing=0.02)
