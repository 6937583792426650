"""Training several variants on one corpus, and keeping each one's scores and test predictions."""

import json
import logging
import platform
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from sagelib.corpora import labelled, select
from sagelib.errors import UserError
from sagelib.hardware import Hardware
from sagelib.settings import Settings
from sagelib.storage.files import check_writable, digest, write_json, write_text
from sagelib.verbs.tasks import Task

log = logging.getLogger(__name__)


def compare(
    task: Task,
    corpus: pd.DataFrame,
    variants: Mapping[str, Settings],
    seeds: Sequence[int],
    folder: Path,
    hardware: Hardware,
    command: str,
) -> bool:
    """Make the runs that `folder` lacks. A variant that cannot run does not stop the rest. True if all are there."""
    corpus = labelled(corpus, task.reader.answers[0])
    if select(corpus, "test").empty:
        log.warning(
            "There is no test split, so only dev is scored. Dev also chose the epoch, so its score is optimistic."
        )
    data = digest(repr(corpus.to_numpy().tolist()))
    waiting = {}
    for seed in seeds:
        for name, variant in variants.items():
            settings, file = replace(variant, seed=seed), folder / name / f"seed{seed}.json"
            key = digest(vars(settings), data)
            if not file.exists():
                waiting[file] = settings, key
            elif _key(file) != key:
                raise UserError(f"{file} is not a run with this data and these settings; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    if waiting:
        check_writable(folder / "scores")

    for file, (settings, key) in waiting.items():
        log.info("%s, seed %d:", file.parent.name, settings.seed)
        started = time.perf_counter()
        try:
            model = task.trainer.train(corpus, settings, hardware)
            if not model.finished:
                raise KeyboardInterrupt
            seconds = round(time.perf_counter() - started, 1)
            record(model, corpus, file, command=command, key=key, train_seconds=seconds)
        except UserError as error:
            log.warning("NOT RUN: %s", error)
        model = None  # its memory is needed for the next
    return all(file.exists() for file in waiting)


def record(model: Any, corpus: pd.DataFrame, file: Path, **facts: object) -> None:
    """Score a model on the test split. The JSON file is written last, so a run that has one is complete."""
    scores = None
    if len(test := select(corpus, "test")):
        rows = model.predict(test)
        scores = model.score(rows)
        table = model.stored(rows).to_csv(index=False, float_format="%.6f", lineterminator="\n")
        write_text(file.with_suffix(".csv"), table)
    versions = {package: metadata.version(package) for package in ("sagelib", "torch", "transformers", "spacy")}
    write_json(
        file,
        {
            **facts,
            "settings": vars(model.settings),
            "versions": {"python": platform.python_version(), **versions},
            "hardware": f"{model.hardware}, {platform.machine()} {torch.backends.cpu.get_cpu_capability()}",
            "history": model.history.to_dict("records"),
            f"dev_{model.MAIN_SCORE}": model.history["dev_score"].max(),
            "test": scores,
        },
    )


def _key(file: Path) -> str | None:
    try:
        return json.loads(file.read_bytes())["key"]
    except (ValueError, KeyError, TypeError):
        return None
