"""A trained GlobalPointer with all that it needs to read raw text."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch import Tensor

from sagelib.corpora.corrections import Named, corrections_named
from sagelib.corpora.rows import documents
from sagelib.encoder import Encoder
from sagelib.encoder.states import in_batches
from sagelib.errors import UserError
from sagelib.formats.sentences import cut, holds_any, stops
from sagelib.formats.text import MAX_PARAGRAPH, check_text
from sagelib.hardware import Hardware, memory_advice
from sagelib.ner.corpus import READER
from sagelib.ner.decoding import Found, Scored, decode, with_rulers, with_short_forms
from sagelib.ner.entities import Entity, Predicted
from sagelib.ner.model import SpanScorer
from sagelib.ner.names import KNOWN_BONUS, check_names, read_names, with_names, with_single_characters
from sagelib.ner.partial import as_marked, never_marked
from sagelib.ner.presets import PointerSettings
from sagelib.ner.scores import score as entity_scores
from sagelib.pointer.characters import CharacterTokenizer
from sagelib.pointer.windows import Window, windows
from sagelib.progress import progress
from sagelib.skeleton.model import PREDICTION_ADVICE, TaskModel


class Example(NamedTuple):
    """One window of one text, ready for the model."""

    row: int
    window: Window
    tokens: list[int]
    states: Tensor | None = None  # where a frozen encoder has computed them already


class Recogniser(TaskModel):
    """`train` and `load` make one. `scorer` is the model on top of the encoder, and `types` its entity types."""

    TASK, SETTINGS, HEAD, STOCK, MAIN_SCORE = "ner", PointerSettings, "scorer", SpanScorer, "f1"
    scorer: SpanScorer

    def __init__(
        self,
        settings: PointerSettings,
        encoder: Encoder,
        types: Sequence[str],
        hardware: Hardware,
        architecture: type[SpanScorer] | None = None,
    ) -> None:
        super().__init__(settings, encoder, hardware)
        self.types, self.tokenize = list(types), CharacterTokenizer(encoder.tokenizer, settings.simplify)
        if 0 < (room := encoder.max_tokens - len(self.tokenize(""))) < settings.window:
            raise UserError(f"window must be at most {room} with this encoder, not {settings.window}")
        self._set_head(architecture, encoder.width, len(types), settings)

    def forward(self, batch: Sequence[Example]) -> Tensor:
        """Span scores, [windows, types, longest, longest]."""
        lengths = [example.window.end - example.window.start for example in batch]
        return self.scorer(self.tokenize.characters(self.encode(batch), lengths), self.sentences(lengths))

    def examples(self, texts: Iterable[str]) -> Iterator[Example]:
        for row, text in enumerate(texts):
            for offset, part in self._parts(text):
                for window in windows(len(part), self.settings.window):
                    yield Example(row, window.moved(offset), self.tokenize(part[window.start : window.end]))

    @torch.no_grad()
    def spans(
        self, texts: Sequence[str], examples: Iterable[Example], threshold: float, slack: float = 0
    ) -> list[Scored]:
        """Each text's spans that score above the threshold. One of one or two characters may be `slack` below it."""
        self.eval()
        found: list[Scored] = [{} for _ in texts]
        barriers = [[offset + at for offset, part in self._parts(text) for at in stops(part)] for text in texts]
        with self.hardware.autocast(), progress("Predicting", sum(map(len, texts)), "character") as bar:
            for batch in in_batches(examples):
                scores = self(batch)
                above = scores + torch.full_like(scores[0, 0], slack).tril(1) > threshold
                for (number, kind, i, j), score in zip(above.nonzero().tolist(), scores[above].tolist(), strict=True):
                    row, window = batch[number][:2]
                    start, end = window.start + i, window.start + j
                    is_trimmed = not (texts[row][start].isspace() or texts[row][end].isspace())
                    if is_trimmed and window.answers_for(start, end) and not holds_any(barriers[row], start, end):
                        found[row][Entity.at(texts[row], start, end, self.types[kind])] = score
                bar.update(sum(int(example.window.right) - int(example.window.left) for example in batch))
        return found

    def find(
        self,
        texts: Sequence[str],
        examples: Iterable[Example],
        chapter_of: Sequence[str],
        threshold: float = 0.0,
        names: Collection[str] = (),
    ) -> list[Scored]:
        """Each text's entities. The threshold comes last, so that a higher one only ever takes some away."""
        settings, rows_of = self.settings, defaultdict(list)
        found = self.spans(texts, examples, min(threshold, 0), settings.short_forms + KNOWN_BONUS * bool(names))
        if names:
            found = with_single_characters(found, names)
        for row, chapter in enumerate(chapter_of):
            rows_of[chapter].append(row)
        for rows in rows_of.values():
            own = [found[row] for row in rows]
            if settings.short_forms and "PER" in self.types and not settings.flat:
                own = list(map(with_rulers, own))
            if settings.short_forms:
                own = with_short_forms(own, settings.short_forms)
            chosen = decode([texts[row] for row in rows], own, settings.flat, settings.carry)
            for row, scores in zip(rows, chosen, strict=True):
                found[row] = {entity: score for entity, score in scores.items() if score > threshold}
        return found

    def predict(
        self,
        texts: pd.DataFrame | Sequence[str] | str,
        threshold: float = 0.0,
        scores: bool = False,
        names: Mapping[str, str] | str | os.PathLike[str] | None = None,
        corrections: Named | None = None,
    ) -> pd.DataFrame:
        """Find the entities in each text. An entity never crosses the end of a sentence.

        Args:
            texts: a corpus, or one or more texts. A model that carries names does so within one text, one document,
                or the rows that have the same `chapter`.
            threshold: a span is an entity if its score is above this.
            scores: whether to add a column `scores`, with a list of the entities' scores.
            names: known names with their types, or a file that lists them, to mark wherever they stand as names.
            corrections: a file of a person's corrections. A text that has one gets it as `predicted`, and a column
                `corrected` says which do.

        Returns:
            Their rows, with a sorted list of `Entity` added as `predicted`.
        """
        rows = self._rows(texts, MAX_PARAGRAPH, threshold)
        strings, right = list(rows["text"]), corrections_named(corrections, READER)
        names = read_names(names) if isinstance(names, str | os.PathLike) else names
        check_names(names or {}, self.types)
        with memory_advice(PREDICTION_ADVICE):
            found: Sequence[Found] = self.find(strings, self.examples(strings), documents(rows), threshold, names or ())
        if names:
            found = with_names(strings, found, names, self.settings.flat)
        columns: dict[str, Any] = {"predicted": pd.Series(map(Predicted.of, found), rows.index, dtype=object)}
        if scores or "scores" in rows.attrs.get("added", []):
            columns["scores"] = [[own[entity] for entity in sorted(own)] for own in found]
        return self._with_predictions(rows, threshold, right, **columns)

    @torch.no_grad()
    def scores(self, text: str) -> Tensor:
        """Equation (1) for a text that fits one window: [types, length, length], with -inf below the diagonal."""
        check_text(text, self.settings.window)
        with self.hardware.autocast():
            return self.eval()([Example(0, next(windows(len(text), len(text))), self.tokenize(text))])[0].cpu()

    def unknown_share(self, texts: Iterable[str]) -> float:
        return self.tokenize.unknown_share(texts)

    def score(self, found: pd.DataFrame) -> dict[str, Any]:
        unknown = self.unknown_share(found["text"])
        predicted, unmarked = self._as_labelled(found)
        left_out = {"not_scored": list(unmarked)} if unmarked else {}
        return entity_scores(found["entities"], predicted) | {"unknown_characters": unknown} | left_out

    def stored(self, found: pd.DataFrame) -> pd.DataFrame:
        spans = [(number, *e[:3]) for number, entities in enumerate(self._as_labelled(found)[0]) for e in entities]
        return pd.DataFrame(spans, columns=["sentence", "start_idx", "end_idx", "type"])

    def to_card(self) -> dict[str, Any]:
        return {"types": self.types}

    @staticmethod
    def facts_in(card: dict[str, Any]) -> dict[str, Any]:
        return {"types": list(card["types"])}

    def _as_labelled(self, found: pd.DataFrame) -> tuple[list[list[Entity]], tuple[str, ...]]:
        """Return the predictions that these rows' labels can judge, and what those labels never mark."""
        is_partial = self.settings.partial and not self.settings.flat
        unmarked = never_marked(list(found["entities"]), self.types) if is_partial else ()
        return [as_marked(entities, unmarked) for entities in found["predicted"]], unmarked

    def _parts(self, text: str) -> list[tuple[int, str]]:
        """What it reads apart, by offset. A sentence is cut as it would be alone, so its paragraph changes nothing."""
        if not self.settings.by_sentence or len(sentences := cut(text)) == 1:
            return [(0, text)]
        return [(offset + at, part) for offset, sentence in sentences for at, part in self._parts(sentence)]
