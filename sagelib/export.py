"""The parts of an exported table, for those who put one together themselves. `sagelib.write` does the usual job."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from sagelib import paths
from sagelib.errors import UserError, located
from sagelib.formats.exports import beside, plain_records, spreadsheet
from sagelib.formats.faults import faultless
from sagelib.formats.layout import Layout, by_name
from sagelib.formats.records import SourceFile
from sagelib.formats.tables import TABLES
from sagelib.storage.outputs import write_outputs
from sagelib.syntax.conllu import placed_sentences

__all__ = ["beside", "own_columns", "plain_records", "write_table"]


def own_columns(path: str | os.PathLike[str], **layout: Any) -> pd.DataFrame:
    """Read a file under its own headers, with its cells as typed. A table's rows are numbered as by `read`."""
    with located(path):
        if layout.get("sentences"):
            raise UserError("has no rows of its own for sentences; `read` gives them with their paragraphs' columns")
        rows = SourceFile(paths.expanded(path), Layout(**layout), placed_sentences).rows()
        return pd.DataFrame((by_name(cells) for _, cells in faultless(rows)), dtype=object)


def write_table(table: pd.DataFrame, path: str | os.PathLike[str]) -> Path | None:
    """Save a table as .xlsx, .csv or .tsv. Returns the copy that was kept of a changed file there, if any."""
    path = paths.expanded(path)
    with located(path):
        if (ending := path.suffix.lower()) not in TABLES:
            raise UserError(f"a table is saved as {' or '.join(TABLES)}")
        content = spreadsheet(table, ending)
    return write_outputs({path: content})
