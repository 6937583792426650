"""A reader's notes on sentences. They are keyed by the text, so they outlive any one model."""

import json
import os
from collections.abc import Mapping
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sagelib.errors import UserError
from sagelib.storage.files import as_json
from sagelib.storage.work import WorkFile

FORMAT_VERSION = 1


class Note(NamedTuple):
    category: str = ""
    note: str = ""


class Notes(WorkFile[Note]):
    """One JSON file, which several kernels may share."""

    def __init__(self, path: str | os.PathLike[str] = "notes.json") -> None:
        super().__init__(Path(path))

    def _entries(self) -> dict[str, Note]:
        if not self.path.exists():
            return {}
        try:
            content = json.loads(self._content())
            if content["format_version"] <= FORMAT_VERSION:
                return {text: Note(**fields) for text, fields in content["notes"].items()}
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{self.path} is damaged ({error}), and was left as it is. Fix it, or move it.") from None
        raise UserError(f"{self.path} was saved by a newer sagelib; update the workbook.")

    def table(self) -> pd.DataFrame:
        return pd.DataFrame([(text, *note) for text, note in self.load().items()], columns=["text", *Note._fields])

    def save(self, text: str, note: Note, seen: Note | None = None) -> Note:
        """Store a note, and return what was stored. An empty note removes the entry.

        `seen` is the note as its writer last saw it. If someone else has changed it since, both changes are kept.
        """

        def merged(stored: Note | None) -> Note:
            return note if seen is None else Note(*map(_merge, seen, stored or Note(), note, ("; ", "\n")))

        return self.update(text, merged) or Note()

    def _content_with(self, values: Mapping[str, Note | None]) -> str:
        notes = {text: note._asdict() for text, note in {**self._entries(), **values}.items() if note and any(note)}
        return as_json({"format_version": FORMAT_VERSION, "notes": notes})


def _merge(seen: str, theirs: str, mine: str, separator: str) -> str:
    """Make my changes to their version, line by line. A line that we both changed is kept in both forms."""
    if theirs in (seen, mine):
        return mine
    old, merged, new = (text.split(separator) if text else [] for text in (seen, theirs, mine))
    for kind, i, j, k, m in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind != "equal":
            places = [merged.index(line) for line in old[i:j] if line in merged]
            added = [line for line in new[k:m] if not line or line not in merged or line in old]
            at = min(places, default=len(merged))
            merged[at:] = added + [line for n, line in enumerate(merged[at:], at) if n not in places]
    return separator.join(merged)
