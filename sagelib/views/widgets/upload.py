"""A file from the user's computer, for a kernel that may run on another."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from sagelib.errors import UserError
from sagelib.views.widgets.elements import HERE, Panel

LARGEST = 9_000_000  # bytes; Jupyter's server drops the connection at a message of 10 MB


class Upload(anywidget.AnyWidget):
    """`read` gets a temporary copy of the file that is picked, and `status` shows any refusal."""

    _esm = (HERE / "upload.js").read_text("utf-8")
    takes = traitlets.Dict().tag(sync=True)

    def __init__(self, read: Callable[[Path], None], status: Panel, endings: str) -> None:
        super().__init__(takes={"accept": endings, "limit": LARGEST})
        self._read, self._status = read, status
        self.on_msg(lambda _, name, contents: self._receive(Path(name).name, contents))

    def _receive(self, name: str, contents: Sequence[Any]) -> None:
        with self._status.showing_errors(), tempfile.TemporaryDirectory() as folder:
            if not contents:
                raise UserError(f"{name} has over {LARGEST // 10**6} MB; read it in a cell, with `sagelib.read`")
            (file := Path(folder, name)).write_bytes(contents[0])
            try:
                self._read(file)
            except UserError as error:
                raise UserError(str(error).replace(str(file), name)) from None
