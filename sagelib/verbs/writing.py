"""`write` and `mentions`: from rows, with or without predictions, to what people and other programs read."""

import io
import os
import re
from collections.abc import Mapping
from typing import Any

import networkx as nx
import pandas as pd

from sagelib import paths
from sagelib.corpora.rows import PLACE, as_typed, origin_of
from sagelib.corpora.splits import IN_DEV
from sagelib.errors import UserError, located
from sagelib.formats.exports import json_lines, plain_records, spreadsheet
from sagelib.formats.records import is_tree
from sagelib.formats.tables import TABLES
from sagelib.storage.files import as_json
from sagelib.storage.outputs import write_outputs
from sagelib.syntax import latex
from sagelib.syntax.conllu import to_conllu
from sagelib.verbs.endings import ANNOTATED, PAGES, TREES, checked_ending, endings_for
from sagelib.verbs.tasks import TASKS, Task

# The columns that CoNLL-U keeps.
COMMENTS = ("label", "split", IN_DEV, "gloss", "file", *PLACE, "predicted", "corrected")


def write(
    found: pd.DataFrame | Mapping[str, Any] | nx.Graph,
    path: str | os.PathLike[str],
    rows: str | None = None,
    **options: Any,
) -> None:
    """Save rows in the format of a file's ending. If a person made or changed that file, it is first kept as a copy.

    Args:
        found: rows as `predict` or `read` gives them, any other table, the scores of `evaluate`, or a network.
        path: ends in .jsonl, .json, .xlsx, .csv or .tsv; in .html, for a marked page of metaphors or entities; in .xml
            or .ann, for entities as TEI or brat; or in .conllu or .tex (LaTeX), for rows with trees; or in .gexf,
            for a network. Any other ending is refused.
        rows: `mentions` gives a row for each metaphor or entity, in place of one for each text.
        options: as for `mentions`.
    """
    path = paths.expanded(path)
    if isinstance(found, Mapping):
        checked_ending(path, (".json",))
        write_outputs({path: as_json(found)})
        return
    if isinstance(found, nx.Graph):
        checked_ending(path, (".gexf",))
        nx.write_gexf(found, gexf := io.BytesIO())
        write_outputs({path: gexf.getvalue()})
        return
    if options and rows != "mentions":
        raise UserError(f'{next(iter(options))} is an option only with rows="mentions"')
    task, column = _task_and_column(found)
    has_trees = rows != "mentions" and len(_trees(found)) == len(found)
    ending = checked_ending(path, endings_for(task, column == "predicted", rows) + (TREES if has_trees else ()))
    if task and ending in ANNOTATED:
        task.report.write_annotated(found, path, column)
    elif task and ending in PAGES:
        write_outputs({path: task.report.to_html(found, origin_of(found) or path.stem)})
    else:
        with located(path):
            content = rendered(found, ending, rows, **options)
        write_outputs({path: content})


def mentions(found: pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Return a table with a row for each metaphor or entity. Saved and corrected, it can be read as training data.

    Args:
        found: rows as `predict` gives them, or as `read` gives them for the task `mapping` or `ner`.
        options: `column` is `predicted` by default, or else the labels' own. For metaphors, `parser` makes the paths.
            For entities, `blanks=True` gives a sentence with none a row too, in which to type one that was missed.
    """
    task, column = _task_and_column(found)
    endings_for(task, True, "mentions")
    return task and task.report.mentions(found, **{"column": column} | options)


def rendered(found: pd.DataFrame, ending: str, rows: str | None = None, **options: Any) -> str | bytes:
    """Return the content of a table, of JSON, of CoNLL-U or of LaTeX."""
    if ending in TREES:
        if len(_trees(found)) < len(found):
            raise UserError("some of the rows have no tree; parse them first")
        if "matched" in found:  # a sentence with several matches has one tree
            found = found[~found["tree"].reset_index(allow_duplicates=True).duplicated().to_numpy()]
        trees = _trees(found)
        return latex.document(trees) if ending == ".tex" else "".join(map(to_conllu, trees, _comments(found)))
    table = mentions(found, **options) if rows == "mentions" else _with_scores_inside(found)
    if ending in TABLES:
        return spreadsheet(as_typed(table) if table.attrs.get("added") else table, ending)
    return "[\n" + ",\n".join(json_lines(table).split("\n")[:-1]) + "\n]\n" if ending == ".json" else json_lines(table)


def _trees(found: pd.DataFrame) -> list[Any]:
    """Return a parser's predictions, or else the trees that the rows have."""
    return list(filter(is_tree, found.get("predicted", []))) or list(filter(is_tree, found.get("tree", [])))


def _comments(found: pd.DataFrame) -> list[dict[str, Any]]:
    """Return each row's comments for CoNLL-U, which asks for a `sent_id` that is unique and holds no space or slash."""
    records = plain_records(found)
    ids = {str(row["id"]) for row in records if row.get("id") is not None and re.fullmatch(r"[^\s/]+", str(row["id"]))}
    comments = []
    for number, row in enumerate(records, 1):
        own = {key: row[key] for key in COMMENTS if row.get(key) not in (None, "") and not isinstance(row[key], dict)}
        named = {"sent_id": row["id"]} if len(ids) == len(records) else {"sent_id": number, "source_id": row.get("id")}
        comments.append({key: value for key, value in named.items() if value is not None} | own)
    return comments


def _task_and_column(rows: pd.DataFrame) -> tuple[Task | None, str]:
    """Return the task of some rows, and the column of their predictions or else of their labels.

    Some of pandas' operations drop `attrs`, so the cells are asked first.
    """
    is_predicted = "predicted" in rows and "predicted" in rows.attrs.get("added", [])
    for column in ("predicted", "entities", "metaphors"):
        finds = (cell[0] for cell in rows.get(column, []) if isinstance(cell, list) and cell)
        kind = type(next(finds, None)).__name__
        task = next((task for task in TASKS.values() if task.find == kind), None)
        if task and (column == "predicted" or not is_predicted):
            return task, column
    task = TASKS.get(rows.attrs.get("task") or "")
    return task, "predicted" if is_predicted or not task else task.reader.answers[0]


def _with_scores_inside(rows: pd.DataFrame) -> pd.DataFrame:
    """Give each entity its own `score`, in place of a column of lists."""
    if "scores" not in rows.attrs.get("added", []) or not {"predicted", "scores"} <= set(rows):
        return rows
    pairs = (zip(*row, strict=True) for row in zip(rows["predicted"], rows["scores"], strict=True))
    scored = [[entity._asdict() | {"score": score} for entity, score in row] for row in pairs]
    return rows.drop(columns="scores").assign(predicted=scored)
