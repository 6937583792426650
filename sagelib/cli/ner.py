"""Entity recognition, as the commands see it."""

from pathlib import Path
from typing import Any

import pandas as pd

from sagelib.cli.tasks import Task
from sagelib.errors import UserError
from sagelib.hardware import Hardware
from sagelib.ner import report
from sagelib.ner.recogniser import Recogniser
from sagelib.ner.scores import score
from sagelib.ner.train import prepare


def _load(folder: Path, hardware: Hardware, parser: str | None, encoder: str | None) -> Recogniser:
    if parser:
        raise UserError(f"{folder} finds entities, and uses no parser")
    return Recogniser.load(folder, hardware, encoder)


def _evaluate(model: Recogniser, rows: pd.DataFrame) -> dict[str, Any]:
    return score(rows["entities"], rows["predicted"]) | {"unknown_characters": model.unknown_share(rows["text"])}


def _stored(rows: pd.DataFrame) -> pd.DataFrame:
    spans = [(number, *entity[:3]) for number, entities in enumerate(rows["predicted"]) for entity in entities]
    return pd.DataFrame(spans, columns=["sentence", "start_idx", "end_idx", "type"])


TASK = Task(
    answer="entities",
    prepare=prepare,
    load=_load,
    evaluate=_evaluate,
    caution=lambda _: None,
    main_score="f1",
    stored=_stored,
    options=("threshold", "scores", "names"),
    mentions=lambda rows, title, _: report.mentions(rows, chapter=Path(title).stem),
    page=lambda _, rows, title, threshold: report.to_html(rows, title, threshold or 0),
    annotated=report.write_annotated,
)
