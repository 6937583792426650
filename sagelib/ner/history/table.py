"""The one table in which a user corrects who is who. docs/formats.md describes it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sagelib import paths
from sagelib.errors import UserError, located
from sagelib.export import write_table
from sagelib.formats.faults import faultless
from sagelib.formats.layout import Layout, by_name, plain
from sagelib.formats.records import SourceFile

CORRECTED = "corrected"
COLUMNS = ("chapter", "name", "person", "paragraphs", "reason", "proposed")


class Entry(NamedTuple):
    """One row. A blank chapter stands for every chapter, and no paragraphs for every paragraph."""

    chapter: str
    name: str
    person: str
    paragraphs: tuple[str, ...]
    reason: str
    proposed: str
    notes: tuple[tuple[str, object], ...] = ()  # the cells of the user's own columns

    @property
    def is_typed(self) -> bool:
        return self.person != self.proposed or bool(self.notes)

    @property
    def breadth(self) -> tuple[bool, bool, int]:
        return not self.chapter, not self.paragraphs, len(self.paragraphs)


def with_table(people: pd.DataFrame, table: str | os.PathLike[str]) -> pd.DataFrame:
    """Return the mentions as the table corrects them, and add what it lacks. A short form follows its full name."""
    path, typed = paths.expanded(table), defaultdict(list)
    with located(path):
        old = _read(path) if path.exists() else []
        for entry in (entry for entry in old if entry.is_typed):
            typed[entry.name].append(entry)
        chosen = [_choice(typed[m.name], m.chapter, str(m.paragraph)) for m in people.itertuples()]
    chapters = set(people["chapter"])
    kept = [entry for entry in old if entry.is_typed or entry.chapter not in chapters]
    if set(new := [*kept, *_proposals(people.loc[[choice is None for choice in chosen]])]) != set(old):
        write_table(_cells(new), path)

    latest, answers = dict[tuple[str, str], str](), []
    for mention, choice in zip(people.itertuples(), chosen, strict=True):
        latest[mention.chapter, mention.name] = choice or mention.name
        followed = latest.get((mention.chapter, mention.person), mention.person)
        answers.append((choice, CORRECTED) if choice else (followed, mention.reason))
    return people.assign(**pd.DataFrame(answers, people.index, ["person", "reason"], dtype=object))


def _choice(entries: Iterable[Entry], chapter: str, paragraph: str) -> str | None:
    """Return the person that the narrowest of these rows gives a name at this place, if any does."""
    fitting = [e for e in entries if e.chapter in ("", chapter) and paragraph in (e.paragraphs or [paragraph])]
    narrowest = min((entry.breadth for entry in fitting), default=None)
    if len(persons := sorted({entry.person for entry in fitting if entry.breadth == narrowest})) > 1:
        raise UserError(f"{fitting[0].name} in paragraph {paragraph} is both {' and '.join(persons)}; keep one row")
    return next(iter(persons), None)


def _proposals(people: pd.DataFrame) -> list[Entry]:
    groups = people.groupby(["chapter", "name", "person", "reason"], sort=False)["paragraph"]
    return [
        Entry(chapter, name, person, tuple(dict.fromkeys(map(str, paragraphs))), reason, person)
        for (chapter, name, person, reason), paragraphs in groups
    ]


def _cells(entries: Iterable[Entry]) -> pd.DataFrame:
    rows = [dict(zip(COLUMNS, e, strict=False), paragraphs=" ".join(e.paragraphs)) | dict(e.notes) for e in entries]
    return pd.DataFrame(rows, columns=None if rows else COLUMNS, dtype=object)


def _read(path: Path) -> list[Entry]:
    """A blank person is the name itself, so that clearing the cell undoes a join."""
    try:
        rows = list(faultless(SourceFile(path, Layout(text_column="person")).rows()))
    except UserError as error:
        raise UserError("needs the columns name and person") if "text-column" in str(error) else error from None
    entries = []
    for place, cells in rows:
        row = {plain(key) if plain(key) in COLUMNS else key: cell for key, cell in by_name(cells).items()}
        chapter, name, person, paragraphs, reason, proposed = (str(row.pop(key, "")).strip() for key in COLUMNS)
        if not name:
            raise UserError(f"{place}: has no name")
        if re.search(r"\d\s*[-–~～/月]\s*\d", paragraphs):
            raise UserError(f"{place}: {paragraphs} is a range or a date; list the paragraphs, as in 3 4 5")
        listed = tuple(re.findall(r"[^\s,，、;；]+", paragraphs))
        entries.append(Entry(chapter, name, person or name, listed, reason, proposed, tuple(row.items())))
    return entries
