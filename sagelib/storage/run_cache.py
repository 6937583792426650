"""Training into a folder: finding a run that is done, resuming one that was stopped, and keeping the better model."""

import logging
import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sagelib import paths
from sagelib.encoder.allocator import keep_freed_memory
from sagelib.errors import Stopped, UserError
from sagelib.hardware import TRAINING_ADVICE, memory_advice
from sagelib.storage import model_code, saving
from sagelib.storage.card import CARD, read_card
from sagelib.storage.checkpoints import Checkpoint
from sagelib.storage.files import digest
from sagelib.training import fit

log = logging.getLogger(__name__)

CHECKPOINTS = ".sagelib-checkpoint"  # after the name of the model's folder, and beside it


@dataclass
class Run:
    """A model that is about to be trained."""

    model: Any  # a TaskModel
    data: Sequence[object]  # all that it learns from, as JSON
    loss: Callable[..., Any]  # its code is part of the key, as the loop's is
    learn: Callable[[Checkpoint | None], None]
    load: Callable[[Path], Any]  # opens such a model again

    @cached_property
    def code(self) -> list[str]:
        return sorted({*self.model.code(), *model_code.changes([fit, self.loss])})

    @cached_property
    def key(self) -> str:
        """The stock code adds nothing to it."""
        model, extras = self.model, filter(None, [self.code, self.model.origin])
        return digest(model.settings.recorded(), model.encoder.fingerprint, *self.data, *extras)

    def train(self, checkpoint: Checkpoint | None = None) -> Any:
        if self.model.hardware.precision == "int8" and not self.model.settings.frozen:
            raise UserError("int8 cannot fine-tune an encoder. Train in another precision, and predict in int8.")
        keep_freed_memory()
        with memory_advice(TRAINING_ADVICE):
            self.learn(checkpoint)
        return self.model

    def train_into(self, folder: Path) -> bool:
        """Train, from a checkpoint if there is one, and save. False if the folder's own model was better, and stays."""
        saving.check_target(folder)
        checkpoints = Path(f"{folder.resolve()}{CHECKPOINTS}")
        checkpoint = Checkpoint(checkpoints / f"{self.key}.pt", self.model.hardware.device)
        earlier = self._history_in(folder)
        if 0 < len(earlier) < self.model.settings.epochs and not checkpoint.file.exists():
            log.warning(
                "%s was stopped after epoch %d and has no checkpoint, so it starts again.", folder, len(earlier)
            )
        self.model.run_key = self.key
        self.train(checkpoint)
        if not self.model.finished and _rank(earlier) > _rank(self.model.history.to_dict("records")):
            log.warning("Keeping the model in %s, which these settings made before, and which is better.", folder)
            return False
        self.model.save(folder)
        if self.model.finished:
            shutil.rmtree(checkpoints, ignore_errors=True)
        return True

    def _history_in(self, folder: Path) -> list[dict[str, float]]:
        """Of the model there, if this run may have made it. One that names no run is judged by its settings."""
        card = _card(folder)
        same = card.get("run", self.key) == self.key and card.get("settings") == self.model.settings.recorded()
        return card["history"] if same and isinstance(card.get("history"), list) else []


def load_or_train(prepare: Callable[[], Run], runs: str | os.PathLike[str]) -> Any:
    """The model that this run made, from a folder in `runs` that is named by its key; trained first if need be."""
    try:
        run = prepare()
        folder = paths.expanded(runs) / f"{run.model.TASK}-{run.key}"
        if isinstance(history := _card(folder).get("history"), list) and len(history) == run.model.settings.epochs:
            return run.load(folder)
        _say_what_changed(run, folder.parent)
        run.train_into(folder)
    except KeyboardInterrupt:
        raise Stopped("Stopped. Run this cell again to resume from the last whole epoch, if there was one.") from None
    if not run.model.finished:
        raise Stopped(
            f"Stopped after epoch {len(run.model.history)} of {run.model.settings.epochs}. "
            f"The best model so far is in {folder}. Run this cell again to go on."
        )
    return run.model


def _say_what_changed(run: Run, runs: Path) -> None:
    """Since the latest run of the same class or, if there is none, from the stock code. Nothing, if it is not new."""
    name = type(run.model.head).__name__
    files = sorted(runs.glob(f"*/{CARD}"), key=lambda file: file.stat().st_mtime)
    variants = [_card(file.parent).get("architecture", {}) for file in files]
    earlier = [variant["code"] for variant in variants if variant.get("name") == name]
    if run.code in [[], *earlier]:
        return
    if earlier:
        changed = model_code.names(set(earlier[-1]) ^ set(run.code))
        log.warning("Training %s again, since its code has changed in: %s.", name, ", ".join(changed))
    else:
        changed = model_code.names(run.code)
        log.warning("Training %s, whose code differs from the stock model's in: %s.", name, ", ".join(changed))


def _card(folder: Path) -> dict[str, Any]:
    """Empty where there is no model. `check_target` refuses a folder that holds anything else."""
    with suppress(UserError):
        return read_card(folder)
    return {}


def _rank(history: list[dict[str, float]]) -> tuple[float, int]:
    return max((row["dev_score"] for row in history), default=0), len(history)
