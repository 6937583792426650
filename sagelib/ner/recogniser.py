"""A trained GlobalPointer with all that it needs to read raw text."""

import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import torch
from torch import Tensor, nn

from sagelib.encoder import Encoder, Sentences
from sagelib.encoder.states import batches_by_length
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

AT_ONCE = 256  # windows that are tokenised and sorted by length together


class Example(NamedTuple):
    """One window of one text, ready for the model."""

    row: int
    window: Window
    tokens: list[int]
    states: Tensor | None = None  # where a frozen encoder has computed them already


class Recogniser(nn.Module):
    def __init__(self, settings: PointerSettings, encoder: Encoder, types: Sequence[str], hardware: Hardware) -> None:
        super().__init__()
        self.settings, self.types, self.hardware = settings, list(types), hardware
        self.encoder = encoder.requires_grad_(not settings.frozen)
        self.tokenize = CharacterTokenizer(encoder.tokenizer, settings.simplify)
        if 0 < (room := encoder.max_tokens - len(self.tokenize(""))) < settings.window:
            raise UserError(f"window must be at most {room} with this encoder, not {settings.window}")
        self.scorer = SpanScorer(encoder.width, len(types), settings)
        self.history = pd.DataFrame()  # a row for each epoch of training
        self.to(hardware.device).eval()

    def forward(self, batch: Sequence[Example]) -> Tensor:
        """Span scores, [windows, types, longest, longest]."""
        device, first = self.hardware.device, len(self.tokenize.before)
        lengths = [example.window.end - example.window.start for example in batch]
        states = [example.states for example in batch if example.states is not None]
        if not states:
            states = list(self.encoder([example.tokens for example in batch]).split([len(e.tokens) for e in batch]))
        h = torch.cat([rows[first : first + n] for rows, n in zip(states, lengths, strict=True)])  # without the markers
        return self.scorer(h.to(device), Sentences(lengths, device))

    def examples(self, texts: Iterable[str]) -> Iterator[Example]:
        for row, text in enumerate(texts):
            for window in windows(len(text), self.settings.window):
                yield Example(row, window, self.tokenize(text[window.start : window.end]))

    @torch.no_grad()
    def find(self, texts: Sequence[str], examples: Iterable[Example], threshold: float = 0.0) -> list[list[Entity]]:
        """Each text's spans that score above the threshold. Only one batch of scores is in memory at a time."""
        self.eval()
        found: list[list[Entity]] = [[] for _ in texts]
        waiting = iter(examples)
        with self.hardware.autocast(), progress("Predicting", sum(map(len, texts)), "character") as bar:
            while some := list(islice(waiting, AT_ONCE)):
                for numbers in batches_by_length([len(example.tokens) for example in some]):
                    batch = [some[number] for number in numbers]
                    for number, kind, i, j in (self(batch) > threshold).nonzero().tolist():
                        row, window = batch[number][:2]
                        if window.answers_for(start := window.start + i, end := window.start + j):
                            found[row].append(Entity.at(texts[row], start, end, self.types[kind]))
                    bar.update(sum(int(example.window.right) - int(example.window.left) for example in batch))
        return [sorted(entities) for entities in found]

    def predict(self, texts: pd.DataFrame | Sequence[str] | str, threshold: float = 0.0) -> pd.DataFrame:
        """The rows of a corpus, or some texts, with the model's entities added as `predicted`."""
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

    def save(self, folder: str | os.PathLike[str]) -> None:
        card = {"task": "ner", "types": self.types, "history": self.history.to_dict("records")}
        saving.save(Path(folder), card, self.settings, self.encoder, self.scorer)

    @classmethod
    def load(
        cls, folder: str | os.PathLike[str], hardware: Hardware | None = None, encoder: str | None = None
    ) -> "Recogniser":
        """Open a saved model. `encoder` says where its frozen encoder is, if it moved."""
        folder = Path(folder)
        with saving.opened(folder, "ner") as card:
            settings, types = PointerSettings(**card["settings"]), list(card["types"])
            history = pd.DataFrame(card["history"])
        settings, loaded = saving.load_encoder(folder, card, settings, encoder)
        recogniser = cls(settings, loaded, types, hardware or Hardware.choose())
        saving.load_weights(folder, recogniser.scorer)
        recogniser.history = history
        return recogniser
