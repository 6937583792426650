"""The steps from a corpus to a trained model, which are the same for every task."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import pandas as pd
import torch

from sagelib import hub
from sagelib.corpora.splits import sentence_keys
from sagelib.encoder.allocator import keep_freed_memory
from sagelib.errors import UserError
from sagelib.hardware import TRAINING_ADVICE, Hardware, memory_advice
from sagelib.skeleton import behaviour, run_cache
from sagelib.skeleton.model import CPU, TaskModel
from sagelib.storage.checkpoints import Checkpoint
from sagelib.storage.files import digest

Model = TypeVar("Model", bound=TaskModel)

REHEARSAL = {"frozen": False, "epochs": 4, "batch_size": 32, "learning_rate": 1e-3, "min_steps": 0, "partner": False}


class Plan(NamedTuple):
    """What a task makes of a corpus, before any model is built."""

    rows: pd.DataFrame  # all that the model will see: `text`, the answer, `split`, and any others, in that order
    settings: Any
    facts: dict[str, Any]  # further arguments for the model's class, such as its types
    learn: Callable[[Any, pd.DataFrame, Checkpoint | None], None]  # trains a model on such rows


@dataclass(frozen=True)
class Trainer(Generic[Model]):
    """How one task trains. `prepare` takes a corpus, settings and any starting model, checks them, and makes a plan."""

    model_class: type[Model]
    prepare: Callable[[pd.DataFrame, Any, Any], Plan]

    def train(
        self,
        corpus: pd.DataFrame,
        settings: Any,
        hardware: Hardware | None = None,
        architecture: Any = None,
        start: Model | None = None,
    ) -> Model:
        """Train a model, and save nothing.

        Args:
            corpus: as the task's `read` gives it. Test rows are not learned from.
            settings: a preset, such as `preset("quick", seed=1)`.
            hardware: the device and the precision; by default, the fastest here.
            architecture: your own subclass of the task's model, such as `SaGE`, to train in its place.
            start: a trained model to start from, which stays as it is. `settings` must keep its shape.

        Returns:
            The model from the epoch with the best score on dev. After Ctrl-C, the best so far.
        """
        return self.run(corpus, settings, hardware, architecture, start).train(None)

    def load_or_train(
        self,
        corpus: pd.DataFrame,
        settings: Any,
        hardware: Hardware | None = None,
        runs: str | os.PathLike[str] = "runs",
        architecture: Any = None,
        start: Model | None = None,
    ) -> Model:
        """Train as `train` does, but save the model in the folder `runs`, and load it from there the next time.

        It trains again if the texts, labels, trees, settings, encoder or what the code computes have changed. After
        Ctrl-C it saves the best model so far and raises `KeyboardInterrupt`; the next call resumes.
        """
        with run_cache.stopping_in_one_line():
            return run_cache.load_or_train(self.run(corpus, settings, hardware, architecture, start), runs)

    @memory_advice(TRAINING_ADVICE)
    def run(
        self, corpus: pd.DataFrame, settings: Any, hardware: Hardware | None, architecture: Any, start: Model | None
    ) -> "Run":
        """Check the corpus, and build an untrained model for it."""
        if not isinstance(settings, self.model_class.SETTINGS):
            raise UserError(f"the settings must be one of the presets of the task {self.model_class.TASK}")
        if start is not None and not isinstance(start, self.model_class):
            raise UserError(f"start must be a model for the task {self.model_class.TASK}, as `sagelib.load` gives one")
        if start is None and vars(settings).get("replay"):
            raise UserError("replay needs a model to start from; name one with --from (in Python, start=)")
        plan, hardware = self.prepare(corpus, settings, start), hardware or Hardware.choose()
        if hardware.precision == "int8" and not settings.frozen:
            raise UserError("int8 cannot fine-tune an encoder. Train in another precision, and predict in int8.")
        encoder = self.model_class.encoder_for(settings, start)
        facts: dict[str, Any] = plan.facts | {
            "hardware": hardware,
            "architecture": architecture or (start and type(start.head)),
        }
        torch.manual_seed(settings.seed)
        model = self.model_class(replace(plan.settings, encoder=hub.portable(settings.encoder)), encoder, **facts)
        if start:
            model.take_weights(start)
        return Run(model, plan, start)


@dataclass
class Run:
    """A model that is about to be trained."""

    model: Any
    plan: Plan
    start: TaskModel | None

    def train(self, checkpoint: Checkpoint | None) -> Any:
        keys, is_dev = self.plan.rows["text"].map(sentence_keys), self.plan.rows["split"].str.endswith("dev")
        earlier = self.start.texts if self.start else {}
        for split, own in {"train": keys[~is_dev], "dev": keys[is_dev]}.items():
            self.model.texts[split] = earlier.get(split, frozenset()).union(*own)
        keep_freed_memory()
        with memory_advice(TRAINING_ADVICE):
            self.plan.learn(self.model, self.plan.rows, checkpoint)
        return self.model

    @cached_property
    def key(self) -> str:
        """Identifies all that goes into the run but its code."""
        model, rows = self.model, repr(self.plan.rows.to_numpy().tolist())
        return digest(vars(model.settings), model.encoder.fingerprint, rows, model.origin, type(model.head).__name__)

    @cached_property
    def rehearsal(self) -> list[float]:
        """Identifies its code: the gradients, losses, weights and outputs of a new model, in four steps of training.

        It learns from a few rows of each split and kind, through the task's own `learn`, on a stand-in encoder.
        """
        rows, real, numbers = self.plan.rows, self.model, list[float]()
        kinds = rows.iloc[:, 1].map(lambda answer: answer if isinstance(answer, str) else str(bool(answer)))
        usual_first = (rows["text"].str.len() - 24).abs().sort_values(kind="stable").index
        few = rows.loc[usual_first].groupby(["split", kinds]).head(3).sort_index().reset_index(drop=True)
        settings = replace(real.settings, **{name: x for name, x in REHEARSAL.items() if name in vars(real.settings)})
        with behaviour.unnoticed():
            stand_in = behaviour.StandIn(real.encoder)
            model = type(real)(settings, stand_in, hardware=CPU, architecture=type(real.head), **self.plan.facts)
            for weight in filter(lambda weight: weight.requires_grad, model.parameters()):
                weight.register_hook(lambda gradient: numbers.append(gradient.norm().item()))
            self.plan.learn(model, few, None)
        if not model.finished:
            raise KeyboardInterrupt
        numbers += [weight.norm().item() for weight in model.parameters()]
        return [*numbers, *model.history["train_loss"], *model.history["dev_score"].dropna(), *model.outputs()]
