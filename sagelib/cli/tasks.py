"""The list of tasks, and all that the commands need to know of one."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    import pandas as pd

TASKS = {
    "metaphor": "metaphors, with SaGE",
    "ner": "nested entities, with GlobalPointer",
    "mapping": "the source and target of each metaphor, with GlobalPointer",
}


class Task(NamedTuple):
    answer: str  # the column that holds the right answer, as `predicted` holds the model's
    prepare: Callable[..., Any]  # (corpus, settings, hardware, start=) -> a Run
    load: Callable[..., Any]  # (folder, hardware, parser=, encoder=) -> a model
    evaluate: Callable[[Any, pd.DataFrame], dict[str, Any]]  # (model, its predictions) -> scores
    caution: Callable[[Any], str | None]  # a model -> what to know before trusting it on unlabelled text
    main_score: str  # the key among those by which the epoch is chosen
    stored: Callable[[pd.DataFrame], pd.DataFrame]  # predictions -> ids and numbers, with no text and no gold answer
    weaker_answer: str = ""  # a column by which a source that lacks `answer` can still be scored
    options: tuple[str, ...] = ()  # the flags of `predict` that its model's `predict` takes, such as threshold
    mentions: Callable[[pd.DataFrame, str, str], pd.DataFrame] | None = None  # (rows, title, parser) -> a table
    page: Callable[[Any, pd.DataFrame, str, float | None], str] | None = None  # (model, rows, title, threshold) -> HTML
    annotated: Callable[..., None] | None = None  # (rows, file, column, source): writes TEI or brat


def task_named(name: str) -> Task:
    """From the module of that name beside this one. It imports torch."""
    return importlib.import_module(f"sagelib.cli.{name}").TASK


def part(task: str, module: str) -> Any:
    """A task's `corpus` or `presets` module. Neither imports torch."""
    return importlib.import_module(f"sagelib.{task}.{module}")
