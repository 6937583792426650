"""`read` and `search`: from a source to rows, and from rows to those with a certain shape of tree."""

import logging
from collections.abc import Iterable
from typing import Any

import pandas as pd

from sagelib.corpora.corrections import Named, corrections_named
from sagelib.corpora.rows import origin_of
from sagelib.corpora.sources import Source
from sagelib.errors import UserError
from sagelib.syntax.corpus import TEXTS
from sagelib.syntax.parsers import with_trees
from sagelib.syntax.tree import Tree
from sagelib.verbs.tasks import task_named

log = logging.getLogger(__name__)


def read(
    source: Source,
    task: str | None = None,
    *,
    parser: str | None = None,
    corrections: Named | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Read texts, and the labels of a task if one is named.

    Args:
        source: a file, a folder, a list of them, a DataFrame, or a corpus such as `sample` or `ccl2018`. A part of a
            corpus is a split (`ccl2018:test`), a chapter (`shiji:5.21`) or a range of them (`shiji:5.13-5.21`).
        task: `metaphor`, `mapping`, `ner` or `syntax`. With none, labels stay as ordinary columns.
        parser: gives each row that has no `tree` one from this parser, such as `auto` or `ud`.
        corrections: a file of the task's corrections from the widgets, which take the place of the source's labels.
        options: `sentences` says whether to cut each paragraph or cell; by default a document is cut, and a table is
            not. `wrapped=True` joins hard-wrapped lines. `text_column`, `label_column` and `sheet` say where to look
            in a file whose headers do not settle it, and `encoding` names its encoding. `labels` says what its own
            labels mean, as in `{"yes": "metaphor"}`, and `blank_split` what a blank split means.

    Returns:
        A row for each text, with `text`, the task's `label`, `metaphors`, `entities` or `tree`, and the source's
        other columns. A cut sentence has its `paragraph` and `offset`, and a row of a folder or list its `file`.
    """
    reader = TEXTS if task is None else task_named(task).reader
    rows = reader.read(source, **options)
    if corrections and task is None:
        raise UserError("corrections belong to a task; name that too")
    if right := corrections_named(corrections, reader):
        log.info("Texts that have a correction: %d.", sum(map(right.load().__contains__, rows["text"])))
        rows = right.apply(rows)
    return with_trees(rows, parser) if parser else rows


def for_task(rows: Source, task: str) -> pd.DataFrame:
    """Return rows with the labels of a task. Any that were not read for it are read now."""
    return rows if isinstance(rows, pd.DataFrame) and origin_of(rows).task == task else read(rows, task)


def search(rows_or_trees: pd.DataFrame | Tree | Iterable[Tree], query: Any, parser: str = "auto") -> pd.DataFrame:
    """Find sentences by the shape of their trees.

    Args:
        rows_or_trees: rows as `read` gives them, or some trees.
        query: a query in a subset of Grew's syntax, such as `pattern { V -[obj]-> O; V [upos=VERB] }`; the name of a
            pattern, such as `A 像 B`; or a small `networkx.DiGraph`.
        parser: parses the rows that have no tree, once the query has been checked.

    Returns:
        A row for each match, with its sentence's columns, the word of each node, the relation of each named arc, and
        `matched`, from each node to its word's number.
    """
    from sagelib.syntax import search as searching  # only a search needs lark

    rows = searching.rows_of(rows_or_trees)
    searching.checked(query, rows.columns)
    return searching.search(with_trees(rows, parser), query)
