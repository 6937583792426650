"""What every task's model is: an encoder with a head on top, which can be saved and opened again."""

import copy
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd
import torch
from torch import Tensor, nn

from sagelib import paths
from sagelib.encoder import Encoder, Sentences
from sagelib.encoder.allocator import limit_graph_cache
from sagelib.encoder.attention import FastSentences
from sagelib.encoder.linear import use_int8
from sagelib.encoder.states import frozen_states
from sagelib.errors import UserError
from sagelib.hardware import Hardware
from sagelib.storage import model_code, saving


class TaskModel(nn.Module):
    """A subclass makes its head, and then calls `_ready`. Its examples are named tuples with `tokens` and `states`."""

    TASK: ClassVar[str]
    HEAD: ClassVar[str]  # the attribute that holds the head
    STOCK: ClassVar[str]  # the name of the head's own class

    def __init__(self, settings: Any, encoder: Encoder, hardware: Hardware) -> None:
        super().__init__()
        self.settings, self.hardware = settings, hardware
        self.encoder = encoder.requires_grad_(not settings.frozen)
        if hardware.precision == "int8":
            use_int8(encoder.cpu())
        self.history = pd.DataFrame()  # a row for each epoch of training
        self.run_key: str | None = None  # of the run that trained it, if that was into a folder
        self.origin = ""  # identifies the weights that its training went on from, if any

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
        if not isinstance(start, cls):
            raise UserError(f"start must be a {cls.__name__}, as `train` or `{cls.__name__}.load` gives one")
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

    def code(self) -> list[str]:
        """How its code differs from the stock model's: as it was built, unless a layer has been replaced since."""
        return self._built_code if self._layers() == self._built_layers else self.running_code()

    def running_code(self) -> list[str]:
        return model_code.changes([*self._layers(), *self._input_code()])

    def sentences(self, lengths: Sequence[int]) -> Sentences:
        """With the fast attention, unless someone has changed the plain one."""
        changed = Sentences.attend is not self._built_attend or "Sentences.attend" in model_code.names(self._built_code)
        return (Sentences if changed else FastSentences)(lengths, self.hardware.device)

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

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model as a folder. An earlier model there is replaced, and anything else is refused."""
        card = {"task": self.TASK, **self._card(), "history": self.history.to_dict("records")}
        if self.run_key:
            card["run"] = self.run_key
        if code := self.code():
            card["architecture"] = {"name": type(self.head).__name__, "code": code}
        saving.save(paths.expanded(folder), card, self.settings, self.encoder, self.head, self._inner_models())

    def _card(self) -> dict[str, Any]:
        """What the task needs to build this model again, besides its settings."""
        raise NotImplementedError

    def _input_code(self) -> list[Any]:
        """What makes the head's inputs."""
        return [Sentences]

    def _inner_models(self) -> dict[str, "TaskModel"]:
        return {}

    def _ready(self) -> None:
        self._built_layers, self._built_code = self._layers(), self.running_code()
        self._built_attend = Sentences.attend
        self.to(self.hardware.device).eval()

    def _restore(self, folder: Path, card: dict[str, Any]) -> Self:
        saving.check_code(folder, card, type(self.head).__name__, self.code(), self.STOCK)
        saving.load_weights(folder, self.head)
        self.history, self.run_key = pd.DataFrame(card["history"]), card.get("run")
        return self

    def _layers(self) -> list[Any]:
        """The class of each layer, and any `forward` that was set on one layer alone."""
        layers = list(self.head.modules())
        return [*map(type, layers), *(vars(layer)["forward"] for layer in layers if "forward" in vars(layer))]
