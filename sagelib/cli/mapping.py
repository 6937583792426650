"""Finding sources and targets, as the commands see it."""

import pandas as pd

from sagelib.cli.tasks import Task
from sagelib.mapping import report
from sagelib.mapping.finder import Finder
from sagelib.mapping.scores import score
from sagelib.mapping.train import prepare


def _stored(rows: pd.DataFrame) -> pd.DataFrame:
    spans = [
        (number, *metaphor.source[:2], *(metaphor.target or (None, None))[:2])
        for number, metaphors in enumerate(rows["predicted"])
        for metaphor in metaphors
    ]
    columns = ["sentence", "source_start", "source_end", "target_start", "target_end"]
    return pd.DataFrame(spans, columns=columns, dtype="Int64")


def _page(model: Finder, rows: pd.DataFrame, title: str, threshold: float | None) -> str:
    return report.to_html(rows, title, model.threshold if threshold is None else threshold)


TASK = Task(
    answer="metaphors",
    prepare=prepare,
    load=lambda folder, hardware, parser, encoder: Finder.load(folder, hardware, encoder),
    evaluate=lambda model, rows: score(rows) | {"threshold": model.threshold},
    caution=Finder.caution,
    main_score="pair_f1",
    stored=_stored,
    weaker_answer="figurative",
    options=("threshold",),
    mentions=lambda rows, _, parser: report.mentions(rows, parser),
    page=_page,
)
