"""A trained model that finds sources and targets, with all that it needs to read raw text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd
import torch
from torch import Tensor

from sagelib.corpora.corrections import Named, corrections_named
from sagelib.encoder import Encoder
from sagelib.encoder.states import in_batches
from sagelib.errors import UserError, excerpt
from sagelib.formats.text import check_text, is_visible
from sagelib.hardware import Hardware, memory_advice
from sagelib.mapping import prose, tagger
from sagelib.mapping.corpus import READER
from sagelib.mapping.decoding import cell_of, decode, source_scores
from sagelib.mapping.metaphors import Metaphor, Span
from sagelib.mapping.model import PairScorer, Scores
from sagelib.mapping.presets import MappingSettings
from sagelib.mapping.scores import score
from sagelib.pointer.characters import CharacterTokenizer
from sagelib.progress import progress
from sagelib.skeleton.model import PREDICTION_ADVICE, TaskModel

THRESHOLD = -0.5  # of a model that is not calibrated; chosen on cmre's dev split
MARKUP = "*#_`"  # Markdown's


class Example(NamedTuple):
    """One sentence, ready for the model."""

    row: int
    text: str
    places: list[int]  # the offsets of the characters that the model reads: all but spaces and markup
    tokens: list[int]
    states: Tensor | None = None  # where a frozen encoder has computed them already

    @property
    def read(self) -> str:
        return "".join(self.text[place] for place in self.places)


class Finder(TaskModel):
    """`train` and `load` make one. `scorer` is the model on top of the encoder, and `threshold` is its own."""

    TASK, SETTINGS, HEAD, STOCK, MAIN_SCORE = "mapping", MappingSettings, "scorer", PairScorer, "pair_f1"
    scorer: PairScorer

    def __init__(
        self,
        settings: MappingSettings,
        encoder: Encoder,
        hardware: Hardware,
        threshold: float = THRESHOLD,
        architecture: type[PairScorer] | None = None,
    ) -> None:
        super().__init__(settings, encoder, hardware)
        self.threshold, self.tokenize = threshold, CharacterTokenizer(encoder.tokenizer, simplify=True)
        self._set_head(architecture, encoder.width, settings)

    def forward(self, batch: Sequence[Example]) -> Scores:
        lengths = [len(example.places) for example in batch]
        return self.scorer(self.tokenize.characters(self.encode(batch), lengths), self.sentences(lengths))

    def examples(self, texts: Iterable[str]) -> Iterator[Example]:
        for row, text in enumerate(texts):
            places = [at for at, c in enumerate(text) if is_visible(c) and c not in MARKUP] or list(range(len(text)))
            tokens = self.tokenize("".join(text[place] for place in places))
            if 0 < self.encoder.max_tokens < len(tokens):
                raise UserError(f"{excerpt(text)} is longer than this encoder's {self.encoder.max_tokens} tokens")
            yield Example(row, text, places, tokens)

    @torch.no_grad()
    def scored(self, examples: Iterable[Example]) -> Iterator[tuple[list[Example], Scores]]:
        """In batches of like length. Only one batch of scores is in memory at a time."""
        self.eval()
        for batch in in_batches(examples):
            with self.hardware.autocast():
                scores = self(batch)
            yield batch, Scores(*(part.float().cpu() for part in scores))

    @torch.no_grad()
    def find(
        self, texts: Sequence[str], examples: Iterable[Example], threshold: float, calibrated: bool
    ) -> list[list[Metaphor]]:
        found: list[list[Metaphor]] = [[] for _ in texts]
        with progress("Predicting", sum(map(len, texts)), "character") as bar:
            for batch, scores in self.scored(examples):
                for number, example in enumerate(batch):
                    own = Scores(*(part[number, None] for part in scores))
                    sources = self._sources(example, own, threshold) if calibrated else source_scores(own)[0]
                    found[example.row] = decode(example.text, example.places, own, sources, threshold)
                bar.update(sum(len(example.text) for example in batch))
        return found

    def predict(
        self,
        sentences: pd.DataFrame | Sequence[str] | str,
        threshold: float | None = None,
        corrections: Named | None = None,
    ) -> pd.DataFrame:
        """Find metaphors.

        Args:
            sentences: a corpus, or one or more sentences.
            threshold: a source is kept if its score is above this; by default, the model's own.
            corrections: a file of a person's corrections. A text that has one gets it as `predicted`, and a column
                `corrected` says which do.

        Returns:
            Their rows, with a list of `Metaphor` added as `predicted`.
        """
        threshold = self.threshold if threshold is None else threshold
        rows = self._rows(sentences, threshold=threshold)
        texts, right = list(rows["text"]), corrections_named(corrections, READER)
        with memory_advice(PREDICTION_ADVICE):
            found = self.find(texts, self.examples(texts), threshold, self.settings.calibrate)
        return self._with_predictions(rows, threshold, right, predicted=pd.Series(found, rows.index, dtype=object))

    def scores(self, text: str) -> Scores:
        """The score maps of one sentence, as a batch of one. Spaces and markup have no row or column."""
        check_text(text)
        return next(self.scored(self.examples([text])))[1]

    def categories(self, text: str, source: Span) -> dict[str, str]:
        """Return the construction and the domain that the model gives a source, if it has learned them."""
        places = next(self.examples([text])).places
        if not (self.settings.tagger and any(source.start_idx <= place <= source.end_idx for place in places)):
            return {}
        return tagger.categories(self.scores(text).tags[0], *cell_of(source, places))

    def evidence(self, batch: Sequence[Example], scores: Scores) -> list[Tensor]:
        """Return a calibrated model's logits that each sentence has a figure, one for each character."""
        if self.settings.tagger:
            return [tags[: len(example.places), 0] for example, tags in zip(batch, scores.tags, strict=True)]
        x = prose.features(scores, [example.read for example in batch])
        whole = self.scorer.sentence(x.to(self.hardware.device)).float()  # the regression's, for all its characters
        return [logit.expand(len(example.places)) for example, logit in zip(batch, whole, strict=True)]

    def _sources(self, example: Example, scores: Scores, threshold: float) -> Tensor:
        """Return a calibrated model's score for each span of one sentence as a source."""
        (evidence,) = self.evidence([example], scores)
        if self.settings.tagger:
            return tagger.live_sources(evidence, source_scores(scores)[0], threshold)
        return prose.rescored(scores, evidence[:1].cpu())[0]

    def caution(self) -> str | None:
        if self.settings.calibrate:
            return None
        return "this model is not calibrated for running prose, where it flags too much. The ready model prose is."

    def score(self, found: pd.DataFrame) -> dict[str, Any]:
        return score(found) | {"threshold": self.threshold}

    def stored(self, found: pd.DataFrame) -> pd.DataFrame:
        spans = [
            (number, *metaphor.source[:2], *(metaphor.target or (None, None))[:2])
            for number, metaphors in enumerate(found["predicted"])
            for metaphor in metaphors
        ]
        columns = ["sentence", "source_start", "source_end", "target_start", "target_end"]
        return pd.DataFrame(spans, columns=columns, dtype="Int64")

    def to_card(self) -> dict[str, Any]:
        return {"threshold": self.threshold}

    @staticmethod
    def facts_in(card: dict[str, Any]) -> dict[str, Any]:
        return {"threshold": float(card["threshold"])}
