"""A table with a row for each mention, such as a metaphor, read as a record for each sentence."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import pandas as pd

from sagelib.errors import UserError
from sagelib.formats.faults import each
from sagelib.formats.layout import NAMES, OTHER_NAMES, Cells, Record, by_name, plain, unused
from sagelib.formats.records import Records, SourceFile
from sagelib.formats.text import MAX_PARAGRAPH, check_text, is_blank


class MentionTable(NamedTuple):
    field: str  # of the record, which gets the list of mentions
    columns: Mapping[str, tuple[str, ...]]  # the headers that each column may have
    needed: tuple[str, ...]  # a table that lacks one of these columns is an ordinary one
    read_row: Callable[[str, dict[str, str]], list[Any]]  # (text, cells) -> its mentions, checked

    def records(self, file: SourceFile) -> Records:
        """The rows of one sentence, whatever spaces surround it, become one record. Any other is passed on as it is."""
        first_typed: dict[str, str] = {}

        def with_mentions(record: Record) -> tuple[str | None, Record, Cells]:
            if self.field in record or not (cells := self._cells(record)):
                return None, record, file.typed[-1]
            check_text(record["text"], MAX_PARAGRAPH)
            text = first_typed.setdefault(record["text"].strip(), record["text"])
            return text, record | {"text": text, self.field: self.read_row(text, cells)}, file.typed[-1]

        groups: dict[object, list[Any]] = {}
        for number, (place, found) in enumerate(each(with_mentions, file.records())):
            text, row, typed = (None, found, []) if isinstance(found, UserError) else found
            groups.setdefault(text or number, []).append((place, row, typed))
        file.typed = []
        for group in groups.values():
            places, rows, all_typed = zip(*group, strict=True)
            if len(rows) == 1:
                file.typed.append(all_typed[0])
                yield places[0], rows[0]
            else:
                file.typed.append(list(_merged([by_name(cells) for cells in all_typed]).items()))
                yield places[0], _merged(rows) | {self.field: [item for row in rows for item in row[self.field]]}

    def beside(self, table: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
        """Return the table and then the source's own columns. One that would be read as ours is numbered: Type (2)."""
        ours = {*table, *chain(*self.columns.values(), NAMES["text"], NAMES[self.field], OTHER_NAMES["entities"])}
        names = [unused(name, {*own, *table} if plain(str(name)) in ours else ()) for name in own]
        return table.join(own.set_axis(names, axis=1))

    def _cells(self, record: Record) -> dict[str, str]:
        """Return the cells of our columns. Of two headers for one column, the one that we write ourselves wins."""
        found = {key: [name for name in record if plain(name) in names] for key, names in self.columns.items()}
        if not all(found[key] for key in self.needed):
            return {}
        cells = {}
        for key, names in found.items():
            if key not in names and len(names) > 1:
                raise UserError(f"{names[0]!r} and {names[1]!r} both give the {key}; rename one")
            if names:
                value = record[key if key in names else names[0]]
                cells[key] = "" if _is_empty(value) else str(value).strip()
        return cells


def _merged(rows: Sequence[Record]) -> Record:
    """Where the rows differ in a column, it keeps all their values."""
    merged = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        values = {str(row[name]): row[name] for row in rows if not _is_empty(row.get(name))}
        merged[name] = "; ".join(values) if len(values) > 1 else next(iter(values.values()), rows[0].get(name))
    return merged


def _is_empty(value: object) -> bool:
    return value is None or is_blank(str(value))
