"""The one way in which a person's work is saved: notes, edited trees and corrections.

Each is a file with an entry for each sentence. Several kernels, and a text editor, may have it open at once.
"""

import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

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


class BySentence(Mapping[str, Value]):
    """Entries by their text. A sentence is found whatever spaces stand around it.

    `fit` takes an entry, its own text and the text that was asked for, and returns the entry for that text.
    If a file has one sentence in two spacings, each keeps its own entry.
    """

    def __init__(self, entries: Mapping[str, Value], fit: Callable[[Value, str, str], Value]) -> None:
        self._entries, self._fit, self._texts = entries, fit, {text.strip(): text for text in entries}

    def stored_as(self, text: str) -> str:
        """Return the text under which this sentence is stored, or would be."""
        return text if text in self._entries else self._texts.get(text.strip(), text)

    def __getitem__(self, text: str) -> Value:
        stored = self.stored_as(text)
        return self._entries[text] if stored == text else self._fit(self._entries[stored], stored, text)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return repr(self._entries)


class WorkFile(ABC, Generic[Value]):
    """A change reads the file again under a lock, so it never writes over what it has not seen."""

    def __init__(self, path: Path) -> None:
        self.path = paths.expanded(path).resolve()

    def load(self) -> BySentence[Value]:
        """Return each entry, by its text."""
        return BySentence(self._entries(), self._fitted)

    def update(self, text: str, change: Callable[[Value | None], Value | None]) -> Value | None:
        """Store what `change` makes of the stored entry, and return what is then stored. None is no entry."""
        return self._store(lambda stored: {text: change(stored.get(text))}).get(text)

    def replace(self, text: str, value: Value | None, seen: Value | None) -> Value | None:
        """Store an entry, and return what is then stored. It is refused unless the stored entry is still `seen`."""
        return self.replace_all({text: value}, {text: seen})[text]

    def replace_all(self, values: Mapping[str, Value | None], seen: Mapping[str, Any]) -> dict[str, Value | None]:
        """Replace the entries of several texts in one step, so that all are stored or none is."""

        def if_unchanged(stored: BySentence[Value]) -> Mapping[str, Value | None]:
            if any(stored.get(text) != seen.get(text) for text in values):
                raise ChangedElsewhere
            return values

        stored = self._store(if_unchanged)
        return {text: stored.get(text) for text in values}

    def _store(self, changes: Callable[[BySentence[Value]], Mapping[str, Value | None]]) -> BySentence[Value]:
        """A sentence keeps the spaces with which it was first stored."""
        with locked(self.path):
            stored, values, spacings = self.load(), dict[str, Value | None](), dict[str, str]()
            for text, value in changes(stored).items():
                own = stored.stored_as(text) if text in stored else spacings.setdefault(text.strip(), text)
                values[own] = value and self._fitted(value, text, own)
            write_text(self.path, self._content_with(values))
            return self.load()

    @abstractmethod
    def _entries(self) -> dict[str, Value]:
        """Read the file."""

    @abstractmethod
    def _content_with(self, values: Mapping[str, Value | None]) -> str:
        """Return the file's content, with these entries in place of its own."""

    def _fitted(self, value: Value, text: str, other: str) -> Value:
        """Return the entry of a text for the same sentence with other spaces around it."""
        return value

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

    def _entries(self) -> dict[str, Value]:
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

    def _content_with(self, values: Mapping[str, Value | None]) -> str:
        blocks = self._blocks()
        for text, value in values.items():
            for block in blocks:
                if block.fault and self._is_about(text, block.lines):
                    raise UserError(f"Not saved. {block.fault}")
            places = [at for at, block in enumerate(blocks) if block.text == text]
            if len(places) > 1:
                raise UserError(f"Not saved. {self.path.name} has {excerpt(text)} {len(places)} times; keep one.")
            if not places:
                blocks.append(Block(""))
            at = places[0] if places else -1
            lines = self._format(text, value, blocks[at])
            blocks[at] = self._parse(1, lines) if lines else Block("")
        return "".join(block.lines + self.separator for block in blocks if block.lines)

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
