"""What rows know besides their columns: where they came from, and what a model added. It travels in their `attrs`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import pandas as pd

from sagelib.formats.exports import beside
from sagelib.formats.layout import unused

PLACE = ("paragraph", "offset")  # the columns that say where a sentence stood


class Origin(str):
    """The name of a source, with what `read` found there. It is a string because pandas compares and saves `attrs`."""

    task: str | None = None  # for which its labels were read
    files: Sequence[Path] = ()
    documents: Mapping[str, bool] = {}  # whether each `file` is a running text; "" stands for a single source
    read: pd.DataFrame | None = None  # the rows as `read` gave them
    typed: pd.DataFrame | None = None  # the same rows under the files' own headers, with their cells as typed

    def __deepcopy__(self, _: object) -> Self:
        """Spare the rows from being copied, which pandas would do at every step."""
        return self


def origin_of(rows: pd.DataFrame) -> Origin:
    origin = rows.attrs.get("origin", "")
    return origin if isinstance(origin, Origin) else Origin(origin)


def with_predictions(rows: pd.DataFrame, task: str, threshold: float | None, **columns: Any) -> pd.DataFrame:
    """Return the rows with a model's columns added. They replace an earlier model's, and never the source's own."""
    earlier, read = rows.attrs.get("added", []), origin_of(rows).read
    own = [name for name in columns if read is not None and name in read and name not in earlier]
    found = rows.drop(columns=[name for name in earlier if name not in columns], errors="ignore")
    found = found.rename(columns={name: unused(name, rows) for name in own}).assign(**columns)
    found.attrs.update(task=task, threshold=threshold, added=list(columns))
    return found


def as_typed(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows under their source's own headers and cells, unless those columns were changed after reading."""
    origin = origin_of(rows)
    if origin.read is None or origin.typed is None or not rows.index.isin(origin.read.index).all():
        return rows
    read, width = origin.read.loc[rows.index], origin.read.shape[1]
    same_names = all(str(new).startswith(old) for new, old in zip(rows, read, strict=False))
    if not (same_names and rows.iloc[:, :width].to_numpy().tolist() == read.to_numpy().tolist()):
        return rows
    typed, added = origin.typed.loc[rows.index], rows.iloc[:, width:]
    return beside(typed.reset_index(drop=True), added.reset_index(drop=True))


def has_positions(rows: pd.DataFrame) -> bool:
    return all(name in rows for name in PLACE)


def positions(rows: pd.DataFrame) -> list[tuple[Any, Any]]:
    """Return each row's paragraph and offset. A text that was not cut is a paragraph of its own."""
    given = zip(*(rows[name] for name in PLACE), strict=True) if has_positions(rows) else [(None, 0)] * len(rows)
    return [(number, 0) if pd.isna(place[0]) else place for number, place in enumerate(given, 1)]


def are_corrected(rows: pd.DataFrame, column: str = "predicted") -> list[bool]:
    """Return whether each row holds a person's correction in this column. A source's own `corrected` does not count."""
    is_ours = column == "predicted" and "corrected" in rows and "corrected" in rows.attrs.get("added", [])
    return list(map(bool, rows["corrected"])) if is_ours else [False] * len(rows)


def names_in(rows: pd.DataFrame, column: str) -> list[str]:
    """Return each row's cell in a column such as `chapter`, or "" where it has none."""
    return ["" if pd.isna(name) else str(name) for name in rows.get(column, [None] * len(rows))]


def headings(rows: pd.DataFrame) -> list[str]:
    """Return the name of each row's document: its file and its chapter, as far as it has them."""
    both = zip(names_in(rows, "file"), names_in(rows, "chapter"), strict=True)
    return [": ".join(filter(None, names)) for names in both]


def documents(rows: pd.DataFrame) -> list[str]:
    """Return a key for each row, which it shares with the rest of its chapter or document.

    A row of a table that names neither is a document of its own, with the sentences that it was cut into.
    """
    is_document, keys = origin_of(rows).documents, []
    for file, chapter, place in zip(names_in(rows, "file"), names_in(rows, "chapter"), positions(rows), strict=True):
        is_named = chapter or is_document.get(file, bool(file))
        keys.append(f"{file}: {chapter}" if is_named else f"{file}, row {place[0]}")
    return keys


def own_cells(rows: pd.DataFrame, numbers: Sequence[int], shown: Sequence[str]) -> pd.DataFrame:
    """Return these rows' other columns, for a table that shows the text, its place and the prediction already."""
    added = [name for name in rows.attrs.get("added", []) if name != "corrected"]
    used = ["text", "predicted", *shown, *added, *(PLACE if has_positions(rows) else ())]
    return rows.drop(columns=used, errors="ignore").iloc[list(numbers)].reset_index(drop=True)
