"""A button that writes a notebook's results again, and downloads them."""

from collections.abc import Callable
from pathlib import Path

from sagelib.formats.text import safe
from sagelib.views.widgets.elements import Panel, Tool, button, row


class Download(Tool):
    """`write` saves a file and returns its path. It is called at every click, so the download has the latest work."""

    def __init__(self, write: Callable[[], Path]) -> None:
        self._write, self.status = write, Panel()
        super().__init__(row(button("Download", self.download, "With your latest corrections and notes"), self.status))

    def download(self) -> None:
        self.status.html = "Writing…"
        with self.status.showing_errors():
            self.frame.download(path := self._write())
            self.status.html = f"Wrote {safe(path.as_posix())}, and downloaded it."
