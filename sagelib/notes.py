"""A reader's notes on sentences. They are keyed by the text, so they outlive any one model."""

import json
import os
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sagelib.errors import UserError
from sagelib.storage.files import locked, read_text, write_json

FORMAT_VERSION = 1


class Note(NamedTuple):
    category: str = ""
    note: str = ""


class Notes:
    """One JSON file, which several kernels may share."""

    def __init__(self, path: str | os.PathLike[str] = "notes.json") -> None:
        self.path = Path(path).resolve()

    def load(self) -> dict[str, Note]:
        if not self.path.exists():
            return {}
        try:
            content = json.loads(read_text(self.path))
            if content["format_version"] <= FORMAT_VERSION:
                return {text: Note(**fields) for text, fields in content["notes"].items()}
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UserError(f"{self.path} is damaged ({error}), and was left as it is. Mend it, or move it.") from None
        raise UserError(f"{self.path} was saved by a newer sagelib; update the workbook.")

    def table(self) -> pd.DataFrame:
        return pd.DataFrame([(text, *note) for text, note in self.load().items()], columns=["text", *Note._fields])

    def save(self, text: str, note: Note, seen: Note | None = None) -> Note:
        """Store a note, and return what was stored. An empty note removes the entry.

        `seen` is the note as its writer last saw it. If someone else has changed it since, both versions are kept.
        """
        with locked(self.path):
            notes = self.load()
            if seen is not None:
                note = Note(*map(_merge, seen, notes.get(text, Note()), note, ("; ", "\n")))
            notes[text] = note
            entries = {key: value._asdict() for key, value in notes.items() if any(value)}
            write_json(self.path, {"format_version": FORMAT_VERSION, "notes": entries})
        return note


def _merge(seen: str, theirs: str, mine: str, separator: str) -> str:
    if mine == seen:
        return theirs
    return mine if theirs in (seen, mine) else separator.join(filter(None, (theirs, mine)))
