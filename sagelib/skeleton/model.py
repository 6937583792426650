"""What every task's model is: an encoder with a head on top, which predicts, is scored, and is saved and opened."""

import copy
import hashlib
import logging
import math
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd
import torch
from torch import Tensor, nn

from sagelib.corpora.corrections import Corrections
from sagelib.corpora.rows import with_predictions
from sagelib.encoder import Encoder, Sentences
from sagelib.encoder.allocator import limit_graph_cache
from sagelib.encoder.attention import fastest_sentences
from sagelib.encoder.linear import use_int8
from sagelib.encoder.states import frozen_states
from sagelib.errors import UserError
from sagelib.formats.records import is_tree
from sagelib.formats.text import MAX_CHARACTERS, check_text
from sagelib.hardware import Hardware
from sagelib.paths import expanded
from sagelib.settings import Settings
from sagelib.skeleton import behaviour, saving
from sagelib.storage.card import card_if_any, is_finished, model_folder

log = logging.getLogger(__name__)

# A model's code is judged by its outputs for a very short sentence and a longer one, which pad each other unevenly.
PROBE = ("月。", "太史公曰：月光是水，流入小城，天下的人都在今夜想起了自己的家。")
PREDICTION_ADVICE = "Close other notebooks, or predict with device cpu."
CPU = Hardware(torch.device("cpu"), "fp32")


class TaskModel(nn.Module):
    """A subclass gives its head, its `examples` (named tuples with `tokens` and `states`), `predict` and `score`."""

    TASK: ClassVar[str]
    SETTINGS: ClassVar[type[Settings]]
    HEAD: ClassVar[str]  # the attribute that holds the head
    STOCK: ClassVar[type[nn.Module]]  # the head's own class
    MAIN_SCORE: ClassVar[str]  # the key among its scores by which the epoch is chosen

    examples: Callable[..., Any]
    predict: Callable[..., pd.DataFrame]

    def __init__(self, settings: Any, encoder: Encoder, hardware: Hardware) -> None:
        super().__init__()
        self.settings, self.hardware = settings, hardware
        self.encoder = encoder.requires_grad_(not settings.frozen)
        if hardware.precision == "int8":
            use_int8(encoder.cpu())
        self.history = pd.DataFrame()  # a row for each epoch of training
        self.texts: dict[str, frozenset[str]] = {}  # the keys of the sentences that it saw, under `train` and `dev`
        self.run: dict[str, Any] = {}  # identifies the run that trained it, if that was into a folder
        self.origin = ""  # identifies the weights that its training went on from, if any
        self.folder: Path | None = None  # from which it was opened, or into which it was trained

    def to_card(self) -> dict[str, Any]:
        """Return what the task needs to build this model again, besides its settings."""
        raise NotImplementedError

    @staticmethod
    def facts_in(card: dict[str, Any]) -> dict[str, Any]:
        """Return what `to_card` wrote, as arguments for the class."""
        raise NotImplementedError

    def score(self, found: pd.DataFrame) -> dict[str, Any]:
        """Score this model's predictions for some labelled rows."""
        raise NotImplementedError

    def stored(self, found: pd.DataFrame) -> pd.DataFrame:
        """Return its predictions as ids and numbers, with no text and no label, to be kept as a result."""
        raise NotImplementedError

    def caution(self) -> str | None:
        """Return what to know before trusting its predictions on text that nobody has labelled."""
        return None

    @property
    def head(self) -> nn.Module:
        return getattr(self, self.HEAD)

    @property
    def finished(self) -> bool:
        """False if its training was stopped."""
        return len(self.history) == self.settings.epochs

    @classmethod
    def encoder_for(cls, settings: Any, start: "TaskModel | None") -> Encoder:
        """The encoder for a new run: the pretrained one, or a copy of the one in the starting model."""
        if start is None:
            return Encoder(settings.encoder, settings.encoder_layers)
        settings.check_follows(start.settings)
        encoder = copy.deepcopy(start.encoder)
        vars(encoder).pop("fingerprint", None)  # it may date from before the encoder was fine-tuned
        return encoder

    @torch.no_grad()
    def take_weights(self, start: "TaskModel") -> None:
        """Copy another model's head. Rows for new types or words come last, and keep their first values."""
        own, theirs = self.head.state_dict(), start.head.state_dict()
        for name in sorted(own.keys() | theirs.keys()):
            if name not in own or name not in theirs or own[name].shape[1:] != theirs[name].shape[1:]:
                raise UserError(f"the starting model has other layers than this one, such as {name}")
            own[name][tuple(map(slice, theirs[name].shape))] = theirs[name]
        hashed = hashlib.sha256()
        for x in theirs.values():
            hashed.update(x.cpu().contiguous().numpy().data)
        self.origin = hashed.hexdigest()

    def sentences(self, lengths: Sequence[int]) -> Sentences:
        return fastest_sentences(lengths, self.hardware.device)

    def encode(self, batch: Sequence[Any]) -> Tensor:
        """A vector for each token of a batch, [tokens, width]: those that it brings, or else the encoder's."""
        limit_graph_cache(self.hardware.device)
        if known := [example.states for example in batch if example.states is not None]:
            return torch.cat(known).to(self.hardware.device)
        return self.encoder([example.tokens for example in batch])

    def with_states(self, examples: Sequence[Any]) -> list[Any]:
        """The examples with their vectors from the cache, if the encoder is frozen."""
        if not self.settings.frozen:
            return list(examples)
        states = frozen_states(self.encoder, [example.tokens for example in examples], self.hardware)
        return [example._replace(states=rows) for example, rows in zip(examples, states, strict=True)]

    @torch.no_grad()
    def outputs(self) -> list[float]:
        """Return what the head computes for two fixed sentences, on the CPU. Other code gives other numbers."""
        hardware, was_training, self.hardware = self.hardware, self.head.training, CPU
        try:
            with behaviour.unnoticed():
                self.head.cpu().eval()
                encoder = behaviour.StandIn(self.encoder)
                return behaviour.sampled(self([e._replace(states=encoder([e.tokens])) for e in self._probe()]))
        finally:
            self.hardware = hardware
            self.head.to(hardware.device).train(was_training)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model as a folder. An earlier model there is replaced, and anything else is refused."""
        folder = expanded(folder)
        if 0 < len(self.history) < self.settings.epochs and is_finished(card_if_any(folder)):
            raise UserError(f"{folder} holds a finished model, and this one's training was stopped; choose another")
        card = {"task": self.TASK, **self.to_card(), "history": self.history.to_dict("records"), **self.run}
        card |= {"outputs": self.outputs(), "texts": {name: " ".join(sorted(x)) for name, x in self.texts.items()}}
        if behaviour.is_patched(self.head):
            card["architecture"] = {"name": type(self.head).__name__}
        saving.save(folder, card, self.settings, self.encoder, self.head, self._inner_models())

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        hardware: Hardware | None = None,
        parser: str | None = None,
        encoder: str | None = None,
        architecture: type[nn.Module] | None = None,
    ) -> Self:
        """Open a saved model of this task. No code is loaded from it. `sagelib.load` describes the parameters."""
        folder, hardware = model_folder(folder), hardware or Hardware.choose()
        card = saving.checked_card(folder, cls.TASK)
        with saving.undamaged(folder):
            settings, facts = cls.SETTINGS(**card["settings"]), cls.facts_in(card)
        if parser and "parser" not in vars(settings):
            raise UserError(f"{folder} is a model for the task {cls.TASK}, and uses no parser")
        settings = settings.changed(parser=parser) if parser else settings
        is_for_partner = card.get("has_partner") and not settings.frozen
        settings, loaded = saving.load_encoder(folder, card, settings, None if is_for_partner else encoder)
        build: Callable[..., Self] = cls
        model = build(settings, loaded, hardware=hardware, architecture=architecture, **facts)
        model._restore(folder, card)
        for name in saving.inner_names(card):
            setattr(model, name, cls.load(folder / name, hardware, parser, encoder, architecture))
        return model

    def _restore(self, folder: Path, card: dict[str, Any]) -> None:
        """Load the weights, and refuse to run them with other code than they were saved with."""
        stock, running = self.STOCK.__name__, type(self.head).__name__
        saved, has_outputs = card["class"] or stock, card["outputs"] is not None
        how = "without architecture=" if saved == stock else f"in Python, with architecture={saved}"
        other_class = UserError(f"{folder} holds a model of the class {saved}, and not {running}. Open it {how}.")
        if saved != running and not (card["class"] == stock and has_outputs):  # or a class builds its replaced layers
            raise other_class
        saving.load_weights(folder, self.head)
        self.history, self.texts, self.folder = pd.DataFrame(card["history"]), card["texts"], folder
        self.run = {name: card[name] for name in ("run", "rehearsal") if name in card}
        if has_outputs and behaviour.agree(self.outputs(), card["outputs"]):
            return
        if saved != running:
            raise other_class
        if not card["class"] and behaviour.is_patched(self.head):
            log.warning("%s was trained with the stock code, and now runs with your changes to it.", folder)
        elif has_outputs:
            raise UserError(
                f"{folder} was saved with other code for {saved} than is running now: its outputs for a fixed "
                "sentence have changed. It opens only with the code that trained it."
            )
        elif card["class"]:
            log.warning(
                "%s is of an older format, so its code is known only by name. Save it again to fix that.", folder
            )

    def _set_head(self, architecture: type[nn.Module] | None, *arguments: Any) -> None:
        if architecture is not None and not (isinstance(architecture, type) and issubclass(architecture, self.STOCK)):
            raise UserError(f"architecture must be a class, not an instance, and a subclass of {self.STOCK.__name__}")
        setattr(self, self.HEAD, (architecture or self.STOCK)(*arguments))
        self.to(self.hardware.device).eval()

    def _rows(self, given: Any, limit: int = MAX_CHARACTERS, threshold: float = 0) -> pd.DataFrame:
        """Return what `predict` was given as checked rows. It may be rows already, or one or more texts or trees."""
        if not isinstance(given, pd.DataFrame):
            items = [given] if isinstance(given, str | os.PathLike) or is_tree(given) else list(given)
            given = pd.DataFrame({"text": [item.text if is_tree(item) else item for item in items]}, dtype=object)
            if any(map(is_tree, items)):
                given["tree"] = [item if is_tree(item) else None for item in items]
        if "text" not in given:
            raise UserError("the rows have no column named text; `sagelib.read` gives them one")
        if math.isnan(threshold):
            raise UserError("the threshold must be a number")
        for text in given["text"]:
            check_text(text, limit)
        return given

    def _with_predictions(
        self, rows: pd.DataFrame, threshold: float | None, corrections: Corrections | None, **columns: Any
    ) -> pd.DataFrame:
        """Return what `predict` gives: the rows with the model's columns, and with any corrections in `predicted`."""
        found = with_predictions(rows, self.TASK, threshold, **columns)
        if corrections is None:
            return found
        found = corrections.correct(found)
        say = log.info if found["corrected"].any() or not corrections.load() else log.warning
        say("%d of the %d texts have a correction in %s.", found["corrected"].sum(), len(found), corrections.path.name)
        return found

    def _probe(self) -> Sequence[Any]:
        return list(self.examples(PROBE))

    def _inner_models(self) -> dict[str, "TaskModel"]:
        return {}
