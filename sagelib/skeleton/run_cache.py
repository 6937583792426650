"""Training into a folder: finding a run that is done, resuming one that was stopped, and losing no better model."""

import json
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from sagelib import paths
from sagelib.errors import Stopped, UserError
from sagelib.skeleton import behaviour, saving
from sagelib.storage.card import card_if_any, is_finished
from sagelib.storage.checkpoints import Checkpoint
from sagelib.storage.files import atomic, write_json

log = logging.getLogger(__name__)

CHECKPOINTS = ".sagelib-checkpoint"  # after the name of the model's folder, and beside it


def load_or_train(run: Any, runs: str | os.PathLike[str]) -> Any:
    """Return the model that a run makes, from a folder in `runs` that is named by its key. Train it if need be.

    Runs that differ only in their code share a key, and their folders are numbered.
    """
    model, first = run.model, paths.expanded(runs) / f"{run.model.TASK}-{run.key}"
    cards = {folder: card_if_any(folder) for folder in sorted(first.parent.glob(f"{first.name}*"))}
    folder = next((folder for folder, card in cards.items() if _is_of(run, card)), None)
    if folder and is_finished(cards[folder]):
        return type(model).load(folder, model.hardware, architecture=type(model.head))
    if not folder and any(cards.values()):
        log.warning("Training %s again, since its code now computes something else.", type(model.head).__name__)
    return train_into(run, folder or next(free for free in _numbered(first) if not cards.get(free)))


def train_into(run: Any, folder: Path) -> Any:
    """Train, from a checkpoint if there is one, and save. A run that is stopped saves its best model, and raises."""
    saving.check_target(folder)
    model, old, checkpoints = run.model, card_if_any(folder), Path(f"{folder.resolve()}{CHECKPOINTS}")
    checkpoint = _checkpoint(run, checkpoints)
    earlier = old["history"] if _is_of(run, old) else []
    if 0 < len(earlier) < model.settings.epochs and not checkpoint.file.exists():
        log.warning("%s was stopped after epoch %d and has no checkpoint, so it starts again.", folder, len(earlier))
    holds_start = bool(old and run.start and run.start.folder and run.start.folder.resolve() == folder.resolve())
    model.run = {"run": run.key, "rehearsal": run.rehearsal}
    run.train(checkpoint)
    if not model.finished:
        if is_finished(old) or holds_start or _rank(earlier) > _rank(model.history.to_dict("records")):
            log.warning("The model in %s stays until this run has finished.", folder)
            folder = checkpoints / "model"
        model.save(folder)
        raise Stopped(
            f"Stopped after epoch {len(model.history)} of {model.settings.epochs}. "
            f"The best model so far is in {folder}. Run this again to go on."
        )
    if holds_start:
        before = next(free for free in _numbered(Path(f"{folder.resolve()}-before")) if not free.exists())
        with atomic(before) as new:
            shutil.copytree(folder, new)
        log.warning("The model that it started from is kept as %s.", before.name)
    model.save(folder)
    model.folder = folder
    shutil.rmtree(checkpoints, ignore_errors=True)
    return model


@contextmanager
def stopping_in_one_line() -> Iterator[None]:
    try:
        yield
    except Stopped:
        raise
    except KeyboardInterrupt:
        raise Stopped("Stopped. Run this again to resume from the last whole epoch, if there was one.") from None


def _is_of(run: Any, card: dict[str, Any]) -> bool:
    return card.get("run") == run.key and behaviour.agree(run.rehearsal, card.get("rehearsal"))


def _checkpoint(run: Any, folder: Path) -> Checkpoint:
    """Return the run's own checkpoint. The rehearsal beside each one says which code made it."""

    def is_free_or_ours(file: Path) -> bool:
        try:
            return behaviour.agree(run.rehearsal, json.loads(file.with_suffix(".json").read_bytes()))
        except (OSError, ValueError):
            return True

    file = next(filter(is_free_or_ours, _numbered(folder / run.key)))
    with suppress(UserError):  # training goes on where no checkpoint can be saved
        write_json(file.with_suffix(".json"), run.rehearsal)
    return Checkpoint(file.with_suffix(".pt"), run.model.hardware.device)


def _numbered(first: Path) -> Iterator[Path]:
    yield first
    yield from (first.with_name(f"{first.name}-{number}") for number in count(2))


def _rank(history: list[dict[str, float]]) -> tuple[float, int]:
    return max((row["dev_score"] or 0 for row in history), default=0), len(history)
