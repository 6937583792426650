"""Why a model made its prediction for one sentence, and what another tree would change.

Effects are in logits, on the *margin*: one class's logit minus another's. A margin of 1 is odds of e to 1. Every
number comes from the model's own `forward`, in fp32, so it holds for any architecture.
"""

import functools
from collections.abc import Iterator

import pandas as pd
import torch
from torch import Tensor

from sagelib.encoder.states import batches_by_length
from sagelib.errors import UserError
from sagelib.metaphor import LABELS, METAPHOR
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.probes import Batch, branch_terms
from sagelib.metaphor.vocabulary import tokens_of_nodes
from sagelib.syntax.controls import control
from sagelib.syntax.graph import Graph, to_graph
from sagelib.syntax.tree import Tree

Contrast = tuple[str, str]  # the class that the margin is for, and the class that it is against
FORWARD_ERRORS = (RuntimeError, ValueError, LookupError, AssertionError)  # of a model given a graph that is no tree


class Explainer:
    """The encoder reads the sentence once, and once more to mask its words. An edit of the tree never runs it.

    Args:
        model: any detector that reads the parse.
        tree: fixes the text and its words. The methods take any tree over them.
    """

    def __init__(self, model: Detector, tree: Tree) -> None:
        if model.settings.trees != "real":
            raise UserError(f"this model is a control, with trees={model.settings.trees}, and does not read the parse")
        self.model, self._tree = model.eval(), tree
        self.words, self.text, self.spans = tree.words, tree.text, tree.spans
        (example,) = model.examples(pd.DataFrame({"text": [tree.text], "tree": [tree]}))
        self._whole = Batch.encoded(model, [example])
        self._copies = self._whole.repeated(len(tree.words))

    def probabilities(self, tree: Tree) -> dict[str, float]:
        return dict(zip(LABELS, self._logits(tree)[0].softmax(0).tolist(), strict=True))

    def contrast(self, tree: Tree) -> Contrast:
        """The model's prediction, and its second choice."""
        first, second = self._logits(tree)[0].topk(2).indices
        return LABELS[first], LABELS[second]

    def margin(self, tree: Tree, contrast: Contrast) -> float:
        return _margin(self._logits(tree), contrast)[0]

    def split(self, tree: Tree, contrast: Contrast) -> dict[str, float]:
        """Three terms that add up to the margin, since equation (8) is linear. Refused for a model that lacks (8)."""
        if METAPHOR in contrast:
            raise UserError("the odds of two classes together are not a sum of terms")
        terms = branch_terms(self.model, lambda: self._logits(tree))
        return {name: _margin(term, contrast)[0] for name, term in terms.items()}

    def arc_effects(self, tree: Tree, contrast: Contrast) -> list[float]:
        """For each word, how the margin changes without the arc from its head. NaN if the model needs that arc."""
        graph = self._graph(tree)
        without = [
            graph._replace(edges=tuple(e for e in graph.edges if (e.source if e.upward else e.target) != word))
            for word in range(1, len(graph.nodes))
        ]
        if not self.model.settings.syntax:
            return [0.0] * len(without)
        try:
            logits = self._copies.logits(without)
        except FORWARD_ERRORS:
            logits = torch.cat([self._logits_if_defined(graph) for graph in without])
        return self._changes(logits, tree, contrast)

    def word_effects(self, tree: Tree, contrast: Contrast) -> list[float]:
        """For each word, how the margin changes when it is [MASK] to the encoder and unknown to the GCN."""
        graph = self._graph(tree)
        hidden = [
            graph._replace(nodes=(*graph.nodes[:n], "", *graph.nodes[n + 1 :])) for n in range(1, len(graph.nodes))
        ]
        return self._changes(self._masked.logits(hidden), tree, contrast)

    def table(self, tree: Tree, contrast: Contrast | None = None) -> pd.DataFrame:
        """A row for each word, with both effects."""
        contrast = contrast or self.contrast(tree)
        columns = {"word": tree.words, "head": tree.heads, "relation": tree.relations}
        effects = {"word masked": self.word_effects(tree, contrast), "arc removed": self.arc_effects(tree, contrast)}
        return pd.DataFrame({**columns, **effects}, index=range(1, len(tree.words) + 1))

    @functools.cached_property
    def _masked(self) -> Batch:
        """The sentence with each word masked in turn."""
        tokenizer, (example,) = self.model.encoder.tokenizer, self._whole.examples
        if tokenizer.mask_token_id is None:
            raise UserError("this encoder has no mask token, so its words cannot be masked")
        offsets = self.model.encoder.offsets([self.text])[0]
        variants = [list(example.tokens) for _ in self.words]
        for word, token in tokens_of_nodes(self._tree, offsets):
            if word:
                variants[word - 1][token] = tokenizer.mask_token_id
        return Batch.encoded(self.model, [example._replace(tokens=ids) for ids in variants])

    def _changes(self, logits: Tensor, tree: Tree, contrast: Contrast) -> list[float]:
        before = self.margin(tree, contrast)
        return [margin - before for margin in _margin(logits, contrast)]

    def _logits(self, tree: Tree) -> Tensor:
        return self._whole.logits([self._graph(tree)])

    def _logits_if_defined(self, graph: Graph) -> Tensor:
        try:
            return self._whole.logits([graph])
        except FORWARD_ERRORS:
            return torch.full((1, len(LABELS)), torch.nan)

    def _graph(self, tree: Tree) -> Graph:
        if (tree.text, tree.words) != (self.text, self.words):
            raise UserError("this tree has other words than the one being explained; make a new Explainer for it")
        return to_graph(tree)


def syntax_influence(model: Detector, corpus: pd.DataFrame) -> float:
    """How much probability moves, on average, when every sentence gets the average tree's x_syn in place of its own."""
    if not model.settings.syntax:
        return 0.0
    parts = [branch_terms(model, batch.logits) for batch in _batches(model, corpus)]
    semantic, syntax, bias = (torch.cat([part[name] for part in parts]) for name in ("semantic", "syntax", "bias"))
    return _moved(semantic + syntax + bias, semantic + syntax.mean(0) + bias)


def tree_influence(model: Detector, corpus: pd.DataFrame) -> float:
    """How much probability moves, on average, when every sentence gets a random tree. It suits any architecture."""
    real, random = [], []
    for batch in _batches(model, corpus):
        real.append(batch.logits())
        random.append(batch.logits([e.graph and control(e.graph, "random") for e in batch.examples]))
    return _moved(torch.cat(real), torch.cat(random))


def _batches(model: Detector, corpus: pd.DataFrame) -> Iterator[Batch]:
    examples = model.eval().examples(corpus)
    for rows in batches_by_length([len(example.tokens) for example in examples]):
        yield Batch.encoded(model, [examples[row] for row in rows])


def _moved(logits: Tensor, others: Tensor) -> float:
    return (logits.softmax(1) - others.softmax(1)).abs().sum(1).mean().item() / 2


def _margin(logits: Tensor, contrast: Contrast) -> list[float]:
    columns = {label: [n] for n, label in enumerate(LABELS)} | {METAPHOR: [LABELS.index("verb"), LABELS.index("noun")]}
    first, second = (logits[:, columns[name]].logsumexp(1) for name in contrast)
    return (first - second).tolist()
