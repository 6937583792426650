"""Which of a file's columns means what."""

import unicodedata
from collections.abc import Container, Iterable, Mapping
from typing import Any, NamedTuple

from sagelib.errors import UserError, excerpt

NAMES = {
    "text": ("text", "sentence", "句子", "文本"),
    "label": ("label", "标签", "类别"),
    "id": ("id", "sent_id"),
    "split": ("split",),
    "entities": ("entities", "实体"),
    "metaphors": ("metaphors",),
}

Cells = list[tuple[str, Any]]  # one record, under the names that its file uses


class Layout(NamedTuple):
    """What the user says of how to read a file."""

    text_column: str | None = None
    label_column: str | None = None
    sheet: str | None = None
    sentences: bool = False  # cut each paragraph or cell into its sentences
    wrapped: bool = False  # the lines of a .txt file break in the middle of its paragraphs

    def key(self, name: str) -> str:
        """The field that a column fills. One that means nothing to us keeps its name."""
        chosen = {"text": self.text_column, "label": self.label_column}
        for key, column in chosen.items():
            if column and plain(column) == plain(name):
                return key
        key = next((key for key, names in NAMES.items() if plain(name) in names), name)
        return unused(name, [key]) if chosen.get(key) else key

    def record(self, cells: Cells) -> dict[str, Any]:
        record: dict[str, Any] = {}
        for name, value in cells:
            if (key := self.key(name)) in record and key in NAMES:
                twins = [other for other, _ in cells if self.key(other) == key]
                can_choose = key in ("text", "label") and len(set(map(plain, twins))) == len(twins)
                remedy = f"choose one with {option(f'{key}_column')}" if can_choose else "rename one"
                raise UserError(f"{' and '.join(map(repr, twins))} both give the {key}; {remedy}")
            record[unused(key, record)] = value
        return record


AS_HEADED = Layout()


def plain(name: str) -> str:
    """A header or a label without its case, its outer spaces, and the full-width forms of a Chinese keyboard."""
    return unicodedata.normalize("NFKC", name).strip().lower()


def one_of(spellings: Mapping[str, tuple[str, ...]], value: object, what: str) -> str | None:
    """The meaning of a field as someone typed it, or None if it is empty."""
    word = "" if value is None else plain(str(value)).removesuffix(".0")  # pandas writes 2 as 2.0
    for meaning, words in spellings.items():
        if word in words:
            return meaning
    if word:
        choices = ", ".join("/".join(words) for words in spellings.values())
        raise UserError(f"{value!r} is not a {what}; use {choices}")
    return None


def unused(name: str, taken: Container[str]) -> str:
    """`name`, or else the first of `name (2)`, `name (3)`, ... that is free."""
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name} ({number})"
    return free


def by_name(cells: Cells) -> dict[str, Any]:
    """Of two columns with one name, the second is renamed."""
    row: dict[str, Any] = {}
    for name, value in cells:
        row[unused(name, row)] = value
    return row


def option(field: str) -> str:
    return f"--{field.replace('_', '-')} (in Python, {field}=)"


def listed(names: Iterable[object]) -> str:
    return ", ".join(excerpt(str(name)) for name in names)
