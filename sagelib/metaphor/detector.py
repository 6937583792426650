"""A trained SaGE with all that it needs to read raw text: its encoder, its vocabulary and its parser's name."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from sagelib import paths
from sagelib.encoder import Encoder, Sentences
from sagelib.encoder.allocator import keep_freed_memory
from sagelib.encoder.states import batches_by_length
from sagelib.errors import UserError
from sagelib.formats.text import check_text
from sagelib.hardware import Hardware, memory_advice
from sagelib.metaphor import LABELS, METAPHOR, PROBABILITIES
from sagelib.metaphor.corpus import with_trees
from sagelib.metaphor.model import SaGE
from sagelib.metaphor.presets import SaGESettings
from sagelib.metaphor.vocabulary import NodeTokens, Vocabulary, tokens_of_nodes
from sagelib.progress import progress
from sagelib.storage import saving
from sagelib.syntax.controls import control
from sagelib.syntax.graph import Graph, to_graph
from sagelib.syntax.parsers import Parser
from sagelib.syntax.tree import Tree
from sagelib.task_model import TaskModel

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

    TASK, HEAD, STOCK = "metaphor", "sage", "SaGE"

    def __init__(
        self,
        settings: SaGESettings,
        encoder: Encoder,
        vocabulary: Vocabulary,
        scheme: str | None,
        hardware: Hardware,
        architecture: type[SaGE] | None = None,
    ) -> None:
        super().__init__(settings, encoder, hardware)
        if architecture is not None and not (isinstance(architecture, type) and issubclass(architecture, SaGE)):
            raise UserError("architecture must be a class, not an instance, and a subclass of SaGE")
        self.vocabulary, self.scheme = vocabulary, scheme
        self.sage = (architecture or SaGE)(encoder.width, vocabulary, settings)
        self.trained_on: dict[str, int] = {}  # the sentences of each class; a saved model need not say
        self.partner: Detector | None = None  # a second model, whose probabilities count for half
        self._ready()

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
        ids = self._tokenize(corpus)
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

    def predict(self, sentences: pd.DataFrame | Sequence[str | Tree] | str | Tree) -> pd.DataFrame:
        """Classify sentences.

        Args:
            sentences: a corpus, or one or more texts or trees. A text that has no tree is parsed.

        Returns:
            Their rows, with `predicted`, `p_literal`, `p_verb` and `p_noun` added.
        """
        corpus = sentences if isinstance(sentences, pd.DataFrame) else _as_corpus(sentences)
        parts = [slice(start, start + AT_ONCE) for start in range(0, len(corpus), AT_ONCE)]
        for part in parts[1:]:  # a text that is too long is refused before any work
            self._tokenize(corpus.iloc[part])
        p = np.empty((len(corpus), len(LABELS)))
        with memory_advice("Close other notebooks, or predict with device cpu."):
            for part in progress("All sentences", len(parts), "part", parts) if len(parts) > 1 else parts:
                p[part] = self.probabilities(self.examples(corpus.iloc[part])).numpy()
        columns = dict(zip(PROBABILITIES, p.T, strict=True))
        return corpus.assign(predicted=self.labels_of(p), **columns)

    def labels_of(self, p: np.ndarray) -> list[str]:
        """The likeliest class of each row. A model that never saw a metaphor's kind does not name one."""
        if self.trained_on.get(METAPHOR) and not (self.trained_on["verb"] or self.trained_on["noun"]):
            return ["literal" if row[0] >= 0.5 else METAPHOR for row in p]
        return [LABELS[index] for index in p.argmax(1)]

    def caution(self) -> str | None:
        """What to know before trusting its predictions on text that nobody has labelled."""
        if not (total := sum(self.trained_on.values())):
            return "A model trained on ccl2018 expects nine sentences in ten to be metaphors, and will find too many."
        if (metaphors := 1 - self.trained_on["literal"] / total) < 0.5:
            return None
        tenths = ("five", "six", "seven", "eight", "nine", "ten")[round(10 * metaphors) - 5]
        return (
            f"This model expects {tenths} sentences in ten to be metaphors, as {metaphors:.0%} of the "
            "labelled ones that it learned from were. Ordinary text has far fewer, and there it will find too many. "
            "For an essay, train the task mapping with the preset prose."
        )

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        hardware: Hardware | None = None,
        parser: str | None = None,
        encoder: str | None = None,
        architecture: type[SaGE] | None = None,
    ) -> "Detector":
        """Open a saved model. No code is loaded from it.

        Args:
            folder: as `save` or `sagelib train` wrote it.
            hardware: the device and the precision; by default, the fastest here.
            parser: where its parser is, if it moved.
            encoder: where its frozen encoder is, if it moved.
            architecture: the class that it was trained with, if that was your own.
        """
        folder = paths.expanded(folder)
        with saving.opened(folder, cls.TASK) as card:
            settings = SaGESettings(**card["settings"])
            vocabulary, scheme = Vocabulary(card["words"], card["relations"]), card["scheme"]
            counts = card.get("trained_on")
            trained_on = {label: int(counts[label]) for label in (*LABELS, *counts)} if counts else {}
        moved_to = None if settings.partner and not settings.frozen else encoder
        settings, loaded = saving.load_encoder(
            folder, card, replace(settings, parser=parser or settings.parser), moved_to
        )
        detector = cls(settings, loaded, vocabulary, scheme, hardware or Hardware.choose(), architecture)
        detector._restore(folder, card).trained_on = trained_on
        if settings.partner:
            detector.partner = cls.load(folder / PARTNER, hardware, parser, encoder, architecture)
        return detector

    def _card(self) -> dict[str, Any]:
        return {
            "labels": LABELS,
            "trained_on": self.trained_on,
            "scheme": self.scheme,
            "words": list(self.vocabulary.words),
            "relations": list(self.vocabulary.relations),
        }

    def _input_code(self) -> list[Any]:
        return [Sentences, Vocabulary, to_graph, tokens_of_nodes]

    def _inner_models(self) -> dict[str, TaskModel]:
        return {PARTNER: self.partner} if self.partner else {}

    def _node_tokens(self, trees: list[Tree]) -> list[NodeTokens | None]:
        if not self.encoder.tokenizer.is_fast:  # it gives no offsets
            return [None] * len(trees)
        return list(map(tokens_of_nodes, trees, self.encoder.offsets([tree.text for tree in trees])))

    def _tokenize(self, corpus: pd.DataFrame) -> list[list[int]]:
        for text in corpus["text"]:
            check_text(text)
        return self.encoder.tokenize(list(corpus["text"]))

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


def _as_corpus(sentences: Sequence[str | Tree] | str | Tree) -> pd.DataFrame:
    items = [sentences] if isinstance(sentences, str | Tree) else list(sentences)
    corpus = pd.DataFrame({"text": [item.text if isinstance(item, Tree) else item for item in items]}, dtype=object)
    trees = [item if isinstance(item, Tree) else None for item in items]
    return corpus.assign(tree=trees) if any(trees) else corpus
