"""Which of a file's columns means what."""

import functools
import re
import unicodedata
from collections import Counter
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
OTHER_NAMES = {"label": ("標籤", "標簽", "類別"), "entities": ("實體",)}  # where no column has one of the above
ANSWERS = ("label", "entities", "metaphors", "figurative", "split")  # the fields that prediction can do without

Cells = list[tuple[str, Any]]  # one record, under the names that its file uses
Record = dict[str, Any]  # the same, under our names


class Layout(NamedTuple):
    """What the user says of how to read a file."""

    text_column: str | None = None
    label_column: str | None = None
    sheet: str | None = None
    sentences: bool | None = None  # cut each paragraph or cell into its sentences; by default, only a document's
    wrapped: bool = False  # the lines of a text break in the middle of its paragraphs
    encoding: str | None = None
    labels: Mapping[Any, str] | str | None = None  # what the file's own labels mean: "yes=metaphor,no=literal"
    blank_split: str | None = None  # the split of the rows that name none, where others do
    unlabelled: bool = False  # read the texts alone, and leave any labels as ordinary columns

    def keys(self, names: Iterable[str]) -> tuple[str, ...]:
        """The field that each column fills. One that means nothing to us keeps its name."""
        return _keys(tuple(names), self.text_column, self.label_column, self.unlabelled)

    def record(self, cells: Cells) -> Record:
        keys = self.keys(names := [name for name, _ in cells])
        if twice := [key for key in NAMES if keys.count(key) > 1 and not (self.unlabelled and key in ANSWERS)]:
            twins = [name for name, key in zip(names, keys, strict=True) if key == twice[0]]
            can_choose = twice[0] in ("text", "label") and len(set(map(plain, twins))) == len(twins)
            remedy = f"choose one with {option(f'{twice[0]}_column')}" if can_choose else "rename one"
            raise UserError(f"{twins[0]!r} and {twins[1]!r} both give the {twice[0]}; {remedy}")
        return by_name([(key, value) for key, (_, value) in zip(keys, cells, strict=True)])

    def meanings(self) -> dict[str, str]:
        """`labels`, by each label as `as_word` spells it."""
        if not isinstance(self.labels, str):
            return {as_word(label): meaning for label, meaning in (self.labels or {}).items()}
        pairs = [re.split("[=＝]", pair) for pair in re.split("[,，]", self.labels)]
        if not all(len(pair) == 2 and pair[1].strip() for pair in pairs):
            raise UserError(f"{option('labels')} needs pairs such as yes=metaphor,no=literal, not {self.labels!r}")
        return {as_word(label): meaning.strip() for label, meaning in pairs}


AS_HEADED = Layout()


@functools.lru_cache(maxsize=256)  # every row of a table asks again
def _keys(names: tuple[str, ...], text: str | None, label: str | None, unlabelled: bool) -> tuple[str, ...]:
    chosen = {key: (plain(column),) for key, column in {"text": text, "label": label}.items() if column}
    words, keys = list(map(plain, names)), list(names)
    others = {key: own for key, own in OTHER_NAMES.items() if not {*NAMES[key]} & {*words}}
    for at, (name, word) in enumerate(zip(names, words, strict=True)):
        key = next((key for table in (chosen, NAMES, others) for key in table if word in table[key]), name)
        if not (unlabelled and key in ANSWERS):
            keys[at] = key if word in chosen.get(key, [word]) else unused(name, [key])
    return tuple(keys)


def plain(name: str) -> str:
    """A header or a label without its case, its outer spaces, and the full-width forms of a Chinese keyboard."""
    return unicodedata.normalize("NFKC", name).strip().lower()


def as_word(value: object) -> str:
    return "" if value is None else plain(str(value)).removesuffix(".0")  # pandas writes 2 as 2.0


def one_of(spellings: Mapping[str, tuple[str, ...]], value: object, what: str, remedy: str = "") -> str | None:
    """The meaning of a field as someone typed it, or None if it is empty."""
    word = as_word(value)
    for meaning, words in spellings.items():
        if word in words:
            return meaning
    if word:
        raise UserError(f"{excerpt(str(value))} is not a {what}; use {', '.join(spellings)}{remedy}")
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
    if len(row := dict(cells)) == len(cells):
        return row
    row, times = {}, Counter[str]()
    for name, value in cells:
        times[name] += 1
        row[unused(f"{name} ({times[name]})" if times[name] > 1 else name, row)] = value
    return row


def option(field: str) -> str:
    return f"--{field.replace('_', '-')} (in Python, {field}=)"


def listed(names: Iterable[object]) -> str:
    return ", ".join(excerpt(str(name)) for name in names)
