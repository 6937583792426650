"""Why a model gave its answer for one sentence, and what another tree would change.

Effects are in logits, on the *margin*: one class's logit minus another's. A margin of 1 is odds of e to 1.
"""

import functools

import pandas as pd
import torch
from torch import Tensor

from sagelib.encoder.attention import FastSentences
from sagelib.encoder.states import batches_by_length
from sagelib.errors import UserError
from sagelib.metaphor import LABELS
from sagelib.metaphor.detector import Detector
from sagelib.syntax.graph import Graph, to_graph
from sagelib.syntax.tree import Tree

Contrast = tuple[str, str]  # the class that the margin is for, and the class that it is against


class Explainer:
    """The encoder reads the sentence once, and once more to mask its words. After that, only the GCN runs."""

    def __init__(self, model: Detector, tree: Tree) -> None:
        if model.settings.trees != "real":
            raise UserError(f"this model is a control, with trees={model.settings.trees}, and does not read the parse")
        _check_single(model)
        self.model, self.words, self.text, self.spans = model.eval(), tree.words, tree.text, tree.spans
        (example,) = model.examples(pd.DataFrame({"text": [tree.text], "tree": [tree]}))
        self._tokens = example.tokens
        self._semantic = semantic_terms(model, [self._tokens])[0]
        self._bias = model.sage.classify.bias.detach().cpu()

    def probabilities(self, tree: Tree) -> dict[str, float]:
        return dict(zip(LABELS, self._logits(tree).softmax(0).tolist(), strict=True))

    def contrast(self, tree: Tree) -> Contrast:
        """The model's answer, and its second choice."""
        first, second = self._logits(tree).topk(2).indices
        return LABELS[first], LABELS[second]

    def split(self, tree: Tree, contrast: Contrast) -> dict[str, float]:
        """Three terms that add up to the margin, since equation (8) is linear."""
        terms = torch.stack([self._semantic, syntax_terms(self.model, [self._graph(tree)])[0], self._bias])
        return dict(zip(("semantic", "syntax", "bias"), _margin(terms, contrast), strict=True))

    def arc_effects(self, tree: Tree, contrast: Contrast) -> list[float]:
        """For each word, how the margin changes when the arc from its head is removed."""
        graph = self._graph(tree)
        without = [
            graph._replace(edges=tuple(e for e in graph.edges if (e.source if e.upward else e.target) != word))
            for word in range(1, len(graph.nodes))
        ]
        terms = syntax_terms(self.model, [graph, *without])
        return _margin(terms[1:] - terms[0], contrast)

    def word_effects(self, tree: Tree, contrast: Contrast) -> list[float]:
        """For each word, how the margin changes when it is [MASK] to the encoder and unknown to the GCN."""
        graph = self._graph(tree)
        hidden = [
            graph._replace(nodes=(*graph.nodes[:n], "", *graph.nodes[n + 1 :])) for n in range(1, len(graph.nodes))
        ]
        terms = syntax_terms(self.model, [graph, *hidden])
        return _margin(self._masked - self._semantic + terms[1:] - terms[0], contrast)

    def table(self, tree: Tree, contrast: Contrast | None = None) -> pd.DataFrame:
        """A row for each word, with both effects."""
        contrast = contrast or self.contrast(tree)
        columns = {"word": tree.words, "head": tree.heads, "relation": tree.relations}
        effects = {"word masked": self.word_effects(tree, contrast), "arc removed": self.arc_effects(tree, contrast)}
        return pd.DataFrame({**columns, **effects}, index=range(1, len(tree.words) + 1))

    @functools.cached_property
    def _masked(self) -> Tensor:
        """The semantic terms with each word masked in turn, from one batch."""
        tokenizer = self.model.encoder.tokenizer
        if tokenizer.mask_token_id is None:
            raise UserError("this encoder has no mask token, so its words cannot be masked")
        offsets = tokenizer(self.text, split_special_tokens=True, return_offsets_mapping=True)["offset_mapping"]
        tokens = list(zip(self._tokens, offsets, strict=True))
        variants = [
            [
                tokenizer.mask_token_id if max(left, start) < min(right, end) else token
                for token, (left, right) in tokens
            ]
            for start, end in self.spans
        ]
        return semantic_terms(self.model, variants)

    def _logits(self, tree: Tree) -> Tensor:
        return self._semantic + syntax_terms(self.model, [self._graph(tree)])[0] + self._bias

    def _graph(self, tree: Tree) -> Graph:
        if (tree.text, tree.words) != (self.text, self.words):
            raise UserError("this tree has other words than the one being explained; make a new Explainer for it")
        return to_graph(tree)


@torch.no_grad()
def semantic_terms(model: Detector, ids: list[list[int]]) -> Tensor:
    """What the semantic branch adds to each logit, [sentences, 3]. In fp32, so that small effects are not rounding."""
    sentences = FastSentences([len(tokens) for tokens in ids], model.hardware.device)
    x_sem = model.sage.semantic(model.encoder(ids), sentences)
    return (x_sem @ model.sage.classify.weight[:, : model.settings.size].T).cpu()


@torch.no_grad()
def syntax_terms(model: Detector, graphs: list[Graph]) -> Tensor:
    """What the syntax branch adds to each logit, [graphs, 3]."""
    if model.sage.syntax is None:
        return torch.zeros(len(graphs), len(LABELS))
    x_syn = model.sage.syntax(model.vocabulary.batch(graphs, model.hardware.device))
    return (x_syn @ model.sage.classify.weight[:, model.settings.size :].T).cpu()


def syntax_influence(model: Detector, corpus: pd.DataFrame) -> float:
    """How much probability moves, on average, when every sentence gets the average tree's x_syn in place of its own."""
    _check_single(model)
    if not model.settings.syntax:
        return 0.0
    examples = model.eval().examples(corpus)
    semantic = torch.empty(len(examples), len(LABELS))
    for rows in batches_by_length([len(example.tokens) for example in examples]):
        semantic[rows] = semantic_terms(model, [examples[row].tokens for row in rows])
    syntax = syntax_terms(model, [example.graph for example in examples if example.graph])
    rest = semantic + model.sage.classify.bias.detach().cpu()
    return ((rest + syntax).softmax(1) - (rest + syntax.mean(0)).softmax(1)).abs().sum(1).mean().item() / 2


def _check_single(model: Detector) -> None:
    if model.partner:
        raise UserError("this model averages two, and effects add up only within one; explain a quick or a full model")


def _margin(logits: Tensor, contrast: Contrast) -> list[float]:
    return (logits[:, LABELS.index(contrast[0])] - logits[:, LABELS.index(contrast[1])]).tolist()
