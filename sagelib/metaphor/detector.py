"""A trained SaGE with all that it needs to read raw text: its encoder, its vocabulary and its parser's name."""

import logging
import math
from collections.abc import Sequence
from itertools import cycle, islice, repeat
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from sagelib.corpora.corrections import Named, corrections_named
from sagelib.encoder import Encoder
from sagelib.encoder.allocator import keep_freed_memory
from sagelib.encoder.states import batches_by_length
from sagelib.errors import UserError
from sagelib.hardware import Hardware, memory_advice
from sagelib.metaphor import LABELS, METAPHOR, PROBABILITIES
from sagelib.metaphor.corpus import READER
from sagelib.metaphor.model import SaGE
from sagelib.metaphor.presets import SaGESettings
from sagelib.metaphor.scores import score
from sagelib.metaphor.vocabulary import NodeTokens, Vocabulary, tokens_of_nodes
from sagelib.progress import progress
from sagelib.skeleton.model import PREDICTION_ADVICE, PROBE, TaskModel
from sagelib.syntax.controls import control
from sagelib.syntax.graph import Graph, to_graph
from sagelib.syntax.parsers import Parser, with_trees
from sagelib.syntax.tree import Tree

log = logging.getLogger(__name__)

PARTNER = "partner"
AT_ONCE = 2048  # sentences that are parsed and sorted by length together, so that memory does not grow with a file


class Example(NamedTuple):
    """One sentence, ready for the model."""

    tokens: list[int]
    graph: Graph | None
    states: Tensor | None = None  # equation (1), where a frozen encoder has computed it already
    node_tokens: NodeTokens | None = None


class Detector(TaskModel):
    """`train` and `load` make one. `sage` is the model on top of the encoder, and `history` its training's epochs."""

    TASK, SETTINGS, HEAD, STOCK, MAIN_SCORE = "metaphor", SaGESettings, "sage", SaGE, "macro_f1"
    sage: SaGE

    def __init__(
        self,
        settings: SaGESettings,
        encoder: Encoder,
        vocabulary: Vocabulary,
        scheme: str | None,
        hardware: Hardware,
        architecture: type[SaGE] | None = None,
        trained_on: dict[str, int] | None = None,
    ) -> None:
        super().__init__(settings, encoder, hardware)
        self.vocabulary, self.scheme = vocabulary, scheme
        self.trained_on = trained_on or {}  # the sentences of each class; a saved model need not say
        self.partner: Detector | None = None  # a second model, whose probabilities count for half
        self._set_head(architecture, encoder.width, vocabulary, settings)

    def forward(self, batch: Sequence[Example]) -> Tensor:
        """Logits, [sentences, 3]."""
        E = self.encode(batch)  # (1) [tokens, width]
        sentences = self.sentences([len(example.tokens) for example in batch])
        graphs = None
        if parsed := [example.graph for example in batch if example.graph]:
            graphs = self.vocabulary.batch(parsed, self.hardware.device)
            graphs = graphs.aligned([example.node_tokens for example in batch], sentences)
        logits = self.sage(E, sentences, graphs)
        if (shape := getattr(logits, "shape", None)) != (len(batch), len(LABELS)):
            found = list(shape) if shape is not None else type(logits).__name__
            raise UserError(f"forward must return logits of shape [{len(batch)}, 3] for this batch, not {found}")
        return logits.float()

    def examples(self, corpus: pd.DataFrame) -> list[Example]:
        """Tokenise the rows, and parse those that bring no tree."""
        ids = self.encoder.tokenize(list(self._rows(corpus)["text"]))
        if not self.settings.syntax:
            return [Example(tokens, None) for tokens in ids]
        if "tree" not in corpus or corpus["tree"].isna().any():
            self.check_scheme(Parser.named(self.settings.parser).scheme)
        trees = list(with_trees(corpus, self.settings.parser)["tree"])
        for scheme in {tree.scheme for tree in trees}:
            self.check_scheme(scheme)
        self._warn_of_unknown_relations(trees)
        graphs = (control(to_graph(tree), self.settings.trees) for tree in trees)
        return list(map(Example, ids, graphs, repeat(None), self._node_tokens(trees)))

    @torch.no_grad()
    def probabilities(self, examples: Sequence[Example]) -> Tensor:
        """[sentences, 3], in the order given."""
        self.eval()
        keep_freed_memory()
        result = torch.empty(len(examples), len(LABELS))
        lengths = [len(example.tokens) for example in examples]
        with self.hardware.autocast(), progress("Predicting", sum(lengths), "token") as bar:
            for rows in batches_by_length(lengths):
                result[rows] = self([examples[row] for row in rows]).softmax(-1).cpu()
                bar.update(sum(lengths[row] for row in rows))
        return (result + self.partner.probabilities(examples)) / 2 if self.partner else result

    def predict(
        self, sentences: pd.DataFrame | Sequence[str | Tree] | str | Tree, corrections: Named | None = None
    ) -> pd.DataFrame:
        """Classify sentences.

        Args:
            sentences: a corpus, or one or more texts or trees. A text that has no tree is parsed.
            corrections: a file of a person's corrections. A text that has one gets it as `predicted`, and a column
                `corrected` says which do.

        Returns:
            Their rows, with `predicted`, `p_literal`, `p_verb` and `p_noun` added.
        """
        corpus, right = self._rows(sentences), corrections_named(corrections, READER)
        parts = [slice(start, start + AT_ONCE) for start in range(0, len(corpus), AT_ONCE)]
        for part in parts[1:]:  # a text that is too long is refused before any work
            self.encoder.tokenize(list(corpus["text"].iloc[part]))
        p = np.empty((len(corpus), len(LABELS)))
        with memory_advice(PREDICTION_ADVICE):
            for part in progress("All sentences", len(parts), "part", parts) if len(parts) > 1 else parts:
                p[part] = self.probabilities(self.examples(corpus.iloc[part])).numpy()
        columns = dict(zip(PROBABILITIES, p.T, strict=True))
        return self._with_predictions(corpus, None, right, predicted=self.labels_of(p), **columns)

    def labels_of(self, p: np.ndarray) -> list[str]:
        """The likeliest class of each row. A model that never saw a metaphor's kind does not name one."""
        if self.trained_on.get(METAPHOR) and not (self.trained_on["verb"] or self.trained_on["noun"]):
            return ["literal" if row[0] >= 0.5 else METAPHOR for row in p]
        return [LABELS[index] for index in p.argmax(1)]

    def caution(self) -> str | None:
        if not (total := sum(self.trained_on.values())):
            return "A model trained on ccl2018 expects nine sentences in ten to be metaphors, and will find too many."
        if (metaphors := 1 - self.trained_on["literal"] / total) < 0.5:
            return None
        tenths = ("five", "six", "seven", "eight", "nine", "ten")[round(10 * metaphors) - 5]
        return (
            f"This model expects {tenths} sentences in ten to be metaphors, as {metaphors:.0%} of the "
            "labelled ones that it learned from were. Ordinary text has far fewer, and there it will find too many. "
            "For an essay, use the ready model prose."
        )

    def score(self, found: pd.DataFrame) -> dict[str, Any]:
        return score(found["label"], found["predicted"])

    def stored(self, found: pd.DataFrame) -> pd.DataFrame:
        return found[PROBABILITIES].set_axis(found.get("id", range(len(found)))).reset_index(names="id")

    def take_weights(self, start: Any) -> None:
        """Copy them as they were before the prior was discounted, so that it is not discounted twice."""
        super().take_weights(start)
        if start.settings.prior_power:
            self.discount_prior(start.trained_on, -start.settings.prior_power)

    @torch.no_grad()
    def discount_prior(self, counts: dict[str, int], power: float) -> None:
        """To divide a probability is to subtract from a logit, so this moves the bias of (8), for each class seen."""
        total = sum(counts.values())
        for number, label in enumerate(LABELS):
            if count := counts.get(label, 0) + (label != "literal") * counts.get(METAPHOR, 0):
                self.sage.classify.bias[number] -= power * math.log(count / total)

    def to_card(self) -> dict[str, Any]:
        return {
            "labels": LABELS,
            "trained_on": self.trained_on,
            "scheme": self.scheme,
            "words": list(self.vocabulary.words),
            "relations": list(self.vocabulary.relations),
        }

    @staticmethod
    def facts_in(card: dict[str, Any]) -> dict[str, Any]:
        counts = card.get("trained_on")
        return {
            "vocabulary": Vocabulary(card["words"], card["relations"]),
            "scheme": card["scheme"],
            "trained_on": {label: int(counts[label]) for label in (*LABELS, *counts)} if counts else {},
        }

    def _probe(self) -> list[Example]:
        """Each character is a word, in a binary tree, with the model's own relations in turn."""
        relations = cycle(self.vocabulary.relations or ["dep"])
        trees = [
            Tree(text, tuple(text), tuple(n // 2 for n in range(1, len(text) + 1)), tuple(islice(relations, len(text))))
            for text in PROBE
        ]
        return self.examples(self._rows(trees))

    def _inner_models(self) -> dict[str, TaskModel]:
        return {PARTNER: self.partner} if self.partner else {}

    def _node_tokens(self, trees: list[Tree]) -> list[NodeTokens | None]:
        if not self.encoder.tokenizer.is_fast:  # it gives no offsets
            return [None] * len(trees)
        return list(map(tokens_of_nodes, trees, self.encoder.offsets([tree.text for tree in trees])))

    def check_scheme(self, scheme: str | None) -> None:
        if scheme and self.scheme and scheme != self.scheme:
            raise UserError(
                f"this model knows the relations of the {self.scheme} scheme, and cannot read {scheme} trees; "
                f"give it {self.scheme} trees, or train a model on {scheme}"
            )

    def _warn_of_unknown_relations(self, trees: list[Tree]) -> None:
        """Only where a scheme has no name: within the model's own scheme, an unknown relation is merely rare."""
        doubtful = [tree for tree in trees if not (tree.scheme and self.scheme)]
        if unknown := {name for tree in doubtful for name in tree.relations} - self.vocabulary.relations.keys():
            log.warning(
                "These trees may follow another label scheme than the model's. Unknown relations, all read alike: %s.",
                ", ".join(sorted(unknown)),
            )
