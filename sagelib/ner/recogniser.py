"""A trained GlobalPointer with all that it needs to read raw text."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch import Tensor

from sagelib.encoder import Encoder
from sagelib.encoder.states import in_batches
from sagelib.errors import UserError
from sagelib.formats.text import check_text
from sagelib.hardware import Hardware, memory_advice
from sagelib.ner.entities import Entity
from sagelib.ner.formats import MAX_CHARACTERS
from sagelib.ner.model import SpanScorer
from sagelib.ner.presets import PointerSettings
from sagelib.pointer.characters import CharacterTokenizer
from sagelib.pointer.windows import Window, windows
from sagelib.progress import progress
from sagelib.storage import saving
from sagelib.task_model import TaskModel


class Example(NamedTuple):
    """One window of one text, ready for the model."""

    row: int
    window: Window
    tokens: list[int]
    states: Tensor | None = None  # where a frozen encoder has computed them already


class Recogniser(TaskModel):
    """`train` and `load` make one. `scorer` is the model on top of the encoder, and `types` its entity types."""

    TASK, HEAD, STOCK = "ner", "scorer", "SpanScorer"

    def __init__(self, settings: PointerSettings, encoder: Encoder, types: Sequence[str], hardware: Hardware) -> None:
        super().__init__(settings, encoder, hardware)
        self.types, self.tokenize = list(types), CharacterTokenizer(encoder.tokenizer, settings.simplify)
        if 0 < (room := encoder.max_tokens - len(self.tokenize(""))) < settings.window:
            raise UserError(f"window must be at most {room} with this encoder, not {settings.window}")
        self.scorer = SpanScorer(encoder.width, len(types), settings)
        self._ready()

    def forward(self, batch: Sequence[Example]) -> Tensor:
        """Span scores, [windows, types, longest, longest]."""
        lengths = [example.window.end - example.window.start for example in batch]
        return self.scorer(self.tokenize.characters(self.encode(batch), lengths), self.sentences(lengths))

    def examples(self, texts: Iterable[str]) -> Iterator[Example]:
        for row, text in enumerate(texts):
            for window in windows(len(text), self.settings.window):
                yield Example(row, window, self.tokenize(text[window.start : window.end]))

    @torch.no_grad()
    def find(self, texts: Sequence[str], examples: Iterable[Example], threshold: float = 0.0) -> list[list[Entity]]:
        """Each text's spans that score above the threshold. Only one batch of scores is in memory at a time."""
        self.eval()
        found: list[list[Entity]] = [[] for _ in texts]
        with self.hardware.autocast(), progress("Predicting", sum(map(len, texts)), "character") as bar:
            for batch in in_batches(examples):
                for number, kind, i, j in (self(batch) > threshold).nonzero().tolist():
                    row, window = batch[number][:2]
                    if window.answers_for(start := window.start + i, end := window.start + j):
                        found[row].append(Entity.at(texts[row], start, end, self.types[kind]))
                bar.update(sum(int(example.window.right) - int(example.window.left) for example in batch))
        return [sorted(entities) for entities in found]

    def predict(self, texts: pd.DataFrame | Sequence[str] | str, threshold: float = 0.0) -> pd.DataFrame:
        """Find entities.

        Args:
            texts: a corpus, or one or more texts.
            threshold: a span is an entity if its score is above this.

        Returns:
            Their rows, with a sorted list of `Entity` added as `predicted`.
        """
        if not isinstance(texts, pd.DataFrame):
            texts = pd.DataFrame({"text": [texts] if isinstance(texts, str) else texts}, dtype=object)
        strings = list(texts["text"])
        for text in strings:
            check_text(text, MAX_CHARACTERS)
        with memory_advice("Close other notebooks, or predict with device cpu."):
            return texts.assign(predicted=self.find(strings, self.examples(strings), threshold))

    @torch.no_grad()
    def scores(self, text: str) -> Tensor:
        """Equation (1) for a text that fits one window: [types, length, length], with -inf below the diagonal."""
        check_text(text, self.settings.window)
        with self.hardware.autocast():
            return self.eval()(list(self.examples([text])))[0].cpu()

    def unknown_share(self, texts: Iterable[str]) -> float:
        return self.tokenize.unknown_share(texts)

    @classmethod
    def load(
        cls, folder: str | os.PathLike[str], hardware: Hardware | None = None, encoder: str | None = None
    ) -> "Recogniser":
        """Open a saved model. No code is loaded from it.

        Args:
            folder: as `save` or `sagelib train` wrote it.
            hardware: the device and the precision; by default, the fastest here.
            encoder: where its frozen encoder is, if it moved.
        """
        folder = Path(folder)
        with saving.opened(folder, cls.TASK) as card:
            settings, types = PointerSettings(**card["settings"]), list(card["types"])
        settings, loaded = saving.load_encoder(folder, card, settings, encoder)
        return cls(settings, loaded, types, hardware or Hardware.choose())._restore(folder, card)

    def _card(self) -> dict[str, Any]:
        return {"types": self.types}
