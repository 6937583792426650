"""The one way in which a person's work is saved: notes, edited trees and corrections.

Each is a file with an entry for each sentence. Several kernels, and a text editor, may have it open at once.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from sagelib import paths
from sagelib.errors import UserError, excerpt, located
from sagelib.storage.files import locked, read_text, write_text

log = logging.getLogger(__name__)

Value = TypeVar("Value")


class ChangedElsewhere(UserError):
    def __init__(self) -> None:
        super().__init__(
            "This sentence was changed in another window, or in the file. That version is kept, and is shown now. "
            "Your last step was not made."
        )


class WorkFile(ABC, Generic[Value]):
    """A change reads the file again under a lock, so it never writes over what it has not seen."""

    def __init__(self, path: Path) -> None:
        self.path = paths.expanded(path).resolve()

    @abstractmethod
    def load(self) -> dict[str, Value]:
        """Each entry, by its text."""

    def update(self, text: str, change: Callable[[Value | None], Value | None]) -> Value | None:
        """Store what `change` makes of the stored entry, and return what is then stored. None is no entry."""
        with locked(self.path):
            content, stored = self._changed(text, change)
            write_text(self.path, content)
        return stored

    def replace(self, text: str, value: Value | None, seen: Value | None) -> Value | None:
        """Refuses unless the stored entry is still `seen`."""

        def if_unchanged(stored: Value | None) -> Value | None:
            if stored != seen:
                raise ChangedElsewhere
            return value

        return self.update(text, if_unchanged)

    @abstractmethod
    def _changed(self, text: str, change: Callable[[Value | None], Value | None]) -> tuple[str, Value | None]:
        """The file's new content, and the entry as it stands there."""

    def _content(self) -> str:
        with located(self.path):
            return read_text(self.path, "UTF-8") if self.path.exists() else ""


class Block(NamedTuple, Generic[Value]):
    lines: str
    text: str | None = None  # None for comments alone, and for a block that cannot be read
    value: Value | None = None
    fault: str = ""


class BlockFile(WorkFile[Value]):
    """Each entry has its own lines. A change rewrites only those, and a fault in them blocks only that sentence."""

    separator: str

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.faults: list[str] = []  # as of the last reading
        self._known: dict[str, Block[Value]] = {}  # by their lines, as the file is read again at every change

    def load(self) -> dict[str, Value]:
        earlier, blocks = self.faults, self._blocks()
        for fault in (fault for fault in self.faults if fault not in earlier):
            log.warning("%s", fault)
        return {text: value for _, text, value, _ in blocks if text is not None and value is not None}

    @abstractmethod
    def _split(self, content: str) -> Iterator[tuple[int, str]]:
        """Each block's first line number, and its lines."""

    @abstractmethod
    def _parse(self, number: int, lines: str) -> Block[Value]: ...

    @abstractmethod
    def _format(self, text: str, value: Value | None, old: Block[Value]) -> str:
        """The lines that take the place of `old`, or none."""

    @abstractmethod
    def _is_about(self, text: str, lines: str) -> bool:
        """For lines that cannot be parsed."""

    def _changed(self, text: str, change: Callable[[Value | None], Value | None]) -> tuple[str, Value | None]:
        blocks = [*self._blocks(), Block("")]
        for block in blocks:
            if block.fault and self._is_about(text, block.lines):
                raise UserError(f"Not saved. {block.fault}")
        places = [at for at, block in enumerate(blocks) if block.text == text]
        if len(places) > 1:
            raise UserError(f"Not saved. {self.path.name} has {excerpt(text)} {len(places)} times; keep one of them.")
        at = places[0] if places else -1
        lines = self._format(text, change(blocks[at].value), blocks[at])
        blocks[at] = self._parse(1, lines) if lines else Block("")
        return "".join(block.lines + self.separator for block in blocks if block.lines), blocks[at].value

    def _blocks(self) -> list[Block[Value]]:
        blocks: list[Block[Value]] = []
        for number, lines in self._split(self._content()):
            try:
                blocks.append(self._known.get(lines) or self._parse(number, lines))
            except UserError as error:
                blocks.append(
                    Block(lines, fault=f"{self.path.name}: {error}. That sentence is left out until it is fixed.")
                )
        self._known = {block.lines: block for block in blocks if not block.fault}
        self.faults = [block.fault for block in blocks if block.fault]
        return blocks
