"""Files that pass between the user's computer and the kernel, which may run on another."""

import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import anywidget
import traitlets

from sagelib.errors import UserError
from sagelib.views.widgets.elements import HERE, Panel

LARGEST = 9_000_000  # bytes; Jupyter's server drops the connection at a message of 10 MB


class FileButton(anywidget.AnyWidget):
    """`action` gets a temporary path, and `status` shows any refusal."""

    _esm = (HERE / "file_button.js").read_text("utf-8")
    look = traitlets.Dict().tag(sync=True)

    def __init__(self, label: str, action: Callable[[Path], None], status: Panel, accept: str = "") -> None:
        super().__init__(look={"label": label, "accept": accept, "limit": LARGEST})
        self.action, self.status = action, status
        self.on_msg(self._receive)

    def _receive(self, _: object, sent: dict[str, str], buffers: Sequence[Any]) -> None:
        with self.status.showing_errors(), tempfile.TemporaryDirectory() as name:
            try:
                self._answer(Path(name), sent, buffers)
            except UserError as error:  # its message names the file, and not the temporary folder
                raise UserError(str(error).replace(name + os.sep, "")) from None

    def _answer(self, folder: Path, sent: dict[str, str], buffers: Sequence[Any]) -> None:
        raise NotImplementedError


class Upload(FileButton):
    """Its action reads the file that the user picked."""

    def _answer(self, folder: Path, sent: dict[str, str], buffers: Sequence[Any]) -> None:
        file = folder / Path(sent["name"]).name
        if not buffers:
            raise UserError(f"{file.name} has over {LARGEST // 10**6} MB; read it in a cell, with `sagelib.read`")
        file.write_bytes(buffers[0])
        self.action(file)


class Download(FileButton):
    """Its action writes into a folder. The user gets the file there, or a zip archive if there are several."""

    def _answer(self, folder: Path, sent: dict[str, str], buffers: Sequence[Any]) -> None:
        (written := folder / "written").mkdir()
        self.action(written)
        file, *others = sorted(written.iterdir())
        if others:
            file = Path(shutil.make_archive(str(folder / file.stem), "zip", written))
        self.send({"view": sent["view"], "name": file.name}, [file.read_bytes()])
