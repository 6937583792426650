"""`load`, `train` and `evaluate`, for a model of any task."""

import logging
import os
from typing import Any

import pandas as pd

from sagelib import paths
from sagelib.corpora.rows import origin_of
from sagelib.corpora.sources import Source
from sagelib.corpora.splits import labelled, select, sentence_keys
from sagelib.errors import UserError, located
from sagelib.hardware import Hardware
from sagelib.settings import Settings
from sagelib.skeleton import run_cache, saving
from sagelib.skeleton.model import TaskModel
from sagelib.storage.card import model_folder
from sagelib.verbs.changes import what_changed
from sagelib.verbs.reading import for_task
from sagelib.verbs.tasks import task_named, task_of_model

log = logging.getLogger(__name__)


def load(
    name_or_folder: str | os.PathLike[str],
    *,
    device: str = "auto",
    precision: str = "auto",
    parser: str | None = None,
    encoder: str | None = None,
    architecture: Any = None,
) -> Any:
    """Open a ready model, or a saved one of any task. No code is loaded from it.

    Args:
        name_or_folder: `prose` finds the metaphors of an essay, `histories` the names in a chapter, and `ud` the tree
            of a sentence. A folder is as `train` or `model.save` wrote it, and wins over a ready model of its name.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        precision: `auto`, `fp32`, `bf16`, `fp16` or `int8`.
        parser: where its parser is, if it has one and that moved.
        encoder: where its frozen encoder is, if that moved.
        architecture: the class that it was trained with, if that was your own.

    Returns:
        The model. Its `predict` takes rows or texts, and returns the rows with `predicted` added.
    """
    folder = model_folder(name_or_folder)
    model_class = task_of_model(folder).trainer.model_class
    return model_class.load(folder, Hardware.choose(device, precision), parser, encoder, architecture)


def train(
    task: str,
    rows: Source,
    preset: str | Settings | None = None,
    start: TaskModel | str | os.PathLike[str] | None = None,
    architecture: Any = None,
    *,
    runs: str | os.PathLike[str] = "runs",
    out: str | os.PathLike[str] | None = None,
    device: str = "auto",
    precision: str = "auto",
    **settings: Any,
) -> Any:
    """Train a model and save it, or load it if the same run has been made before.

    It trains again if the texts, labels, trees, settings, encoder or what the code computes have changed. After
    Ctrl-C it saves the best model so far and raises `KeyboardInterrupt`; the same call then resumes.

    Args:
        task: `metaphor`, `mapping`, `ner` or `syntax`.
        rows: as `read` gives them, or a source for it. No text of their dev or test split is learned from.
        preset: the name of the task's settings. By default it is `quick`, or settings that suit `start`.
        start: a model to train further, or its name or folder. It stays as it is.
        architecture: your own subclass of the task's model, such as `SaGE`, to train in its place.
        runs: the folder in which models are kept, each in a folder that is named for its run.
        out: a folder for this model, in place of one in `runs`. It is then always trained.
        device: as for `load`.
        precision: as for `load`.
        settings: changes to the preset, such as `epochs=5` or `seed=1`.

    Returns:
        The model from the epoch with the best score on dev, or from the last if no rows were held out.
    """
    chosen, hardware = task_named(task), Hardware.choose(device, precision)
    if out is not None:
        saving.check_target(paths.expanded(out))
    if isinstance(start, str | os.PathLike):  # as in `load`, these two then say where its own are now
        moved = {name: settings.pop(name, None) for name in ("parser", "encoder")}
        start = chosen.trainer.model_class.load(start, hardware, architecture=architecture, **moved)
    base = preset or (start.settings.continued() if isinstance(start, TaskModel) else "quick")
    base = base if isinstance(base, Settings) else chosen.presets.preset(base)
    with run_cache.stopping_in_one_line():
        rows = for_task(rows, task)
        run = chosen.trainer.run(rows, base.changed(**settings), hardware, architecture, start)
        model = run_cache.load_or_train(run, runs) if out is None else run_cache.train_into(run, paths.expanded(out))
    if start and chosen.find and log.isEnabledFor(logging.INFO):
        log.info("%s", what_changed(start, model, rows, chosen.reader))
    return model


def evaluate(model: TaskModel, rows: Source, *, learned: bool = False) -> dict[str, Any]:
    """Score a model on the test split of some labelled rows, or on all of them if they have none.

    Args:
        model: as `load` or `train` gives it.
        rows: as `read` gives them, or a source for it.
        learned: whether to score the texts that the model learned from too. The result is then no test score.

    Returns:
        The task's scores, from 0 to 1; docs/training.md lists them. If there were such texts, `learned_left_out` or
        `learned_scored` counts those that it learned from, and `chose_the_epoch` those of its dev split.
    """
    rows, counts = for_task(rows, model.TASK), {}
    name = origin_of(rows) or "the rows"
    if 0 < len(test := select(rows, "test")) < len(rows):
        log.info("Scoring the test split of %s.", name)
        rows = test
    with located(name):
        rows = labelled(rows, *task_named(model.TASK).reader.answers)
        is_learned = _seen_in("train", model, rows)
        if is_learned.all() and not learned:
            raise UserError(
                "the model learned from all of these sentences, so a score on them would say nothing about new text. "
                "Give it others, or ask for that score with --learned (in Python, learned=True)"
            )
        if is_learned.any():
            counts["learned_scored" if learned else "learned_left_out"] = int(is_learned.sum())
            result = "so this is no test score" if learned else "which are left out"
            log.warning("The model learned from %d of these %d sentences, %s.", is_learned.sum(), len(rows), result)
            rows = rows if learned else rows[~is_learned]
        if in_dev := int(_seen_in("dev", model, rows).sum()):
            counts["chose_the_epoch"] = in_dev
            say = log.warning if is_learned.any() else log.info  # whoever gives dev rows alone knows what they are
            say("%d of the %d that are scored chose its epoch, so the score is optimistic.", in_dev, len(rows))
        if not model.texts and test.empty:
            log.warning(
                "This model does not record what it learned from. If that was these sentences, this is no test."
            )
        return model.score(model.predict(rows)) | counts


def _seen_in(split: str, model: TaskModel, rows: pd.DataFrame) -> pd.Series:
    """Return True for each row all of whose sentences were in this split of the model's training."""
    return rows["text"].map(sentence_keys).map(model.texts.get(split, frozenset()).issuperset)
