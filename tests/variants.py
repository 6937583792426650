"""Models as a student might write them. The model in format3/ was trained with `MaxPooled`, so its code must stay."""

import torch

from sagelib.metaphor import LABELS
from sagelib.metaphor.model import SaGE, SemanticBranch

FLOOR = -1e4


def largest(x, sentences):
    return sentences.pad(x).masked_fill(~sentences.is_token[..., None], FLOOR).amax(1)


class MaxBranch(SemanticBranch):
    def forward(self, E, sentences):
        return self.project(largest(self.transformer(E, sentences), sentences))


class MaxPooled(SaGE):
    """Its weights have the stock model's names and shapes."""

    def __init__(self, width, vocabulary, settings):
        super().__init__(width, vocabulary, settings)
        self.semantic = MaxBranch(width, settings)
        self.classify = torch.nn.Linear(2 * settings.size, len(LABELS))


class WordsOnly(SaGE):
    """No semantic branch, one layer used at every depth, a buffer, and a division by the degree."""

    def __init__(self, width, vocabulary, settings):
        super().__init__(width, vocabulary, settings)
        self.semantic, self.norm = None, torch.nn.BatchNorm1d(width)
        self.shrink = torch.nn.Linear(width, settings.size)
        self.syntax.layers = torch.nn.ModuleList([self.syntax.layers[0]] * 2)
        self.classify = torch.nn.Linear(settings.size, len(LABELS))

    def forward(self, E, sentences, graphs):
        x, e = self.shrink(self.norm(graphs.word_vectors(E))), self.syntax.relations(graphs.edge_type)
        for layer in self.syntax.layers:
            x = layer(x, e, graphs.source, graphs.target) / graphs.target.bincount(minlength=len(x))[:, None]
        return self.classify(self.dropout(graphs.sentences.mean(x)))
