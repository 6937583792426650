"""For running prose, where few sentences are figurative: a tagger that says which characters are in a live figure.

The span maps learn from cmre, which marks worn metaphors too. So the tagger has the main say in whether there is a
source, and the maps say where it begins and ends. The tagger also gives each source its construction and its domain.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from sagelib.mapping.metaphors import CATEGORIES

OUTPUTS = [1, *map(len, CATEGORIES.values())]  # for each character: the evidence of a figure, and the categories
MAPS_WEIGHT = 0.2  # of the span maps in a character's score, against the tagger. They know more verbs than it does
CHARACTER_WEIGHT = 0.3  # of each character's loss, against its sentence's


class Tagger(nn.Module):
    """It reads each character's vector from the encoder, through a hidden layer, beside that from the BiLSTM.

    Args:
        width: the size of the encoder's vectors.
        context: the size of the BiLSTM's.
        hidden: the size of the hidden layer.
        dropout: on the hidden layer.
    """

    def __init__(self, width: int, context: int, hidden: int, dropout: float) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(width, hidden), nn.GELU(), nn.Dropout(dropout))
        self.output = nn.Linear(hidden + context, sum(OUTPUTS))
        nn.init.constant_(self.output.bias[:1], -4)  # nearly all characters are in no figure

    def forward(self, h: Tensor, context: Tensor) -> Tensor:
        return self.output(torch.cat([self.hidden(h), context], dim=-1)).float()  # [characters, outputs]


def figure_loss(evidence: Tensor, sources: Sequence[tuple[int, int]]) -> Tensor:
    """Judge one sentence as a whole, by the maximum of its logits, and then each of its characters.

    Args:
        evidence: the logit of each character.
        sources: the first and last character of each true source.
    """
    is_source = torch.zeros_like(evidence)
    for i, j in sources:
        is_source[i : j + 1] = 1
    loss = binary_cross_entropy_with_logits(evidence.max(), is_source.max())
    return loss + CHARACTER_WEIGHT * binary_cross_entropy_with_logits(evidence, is_source, reduction="sum")


def live_sources(evidence: Tensor, spans: Tensor, threshold: float) -> Tensor:
    """Score the sources of one sentence: each character above the threshold, best first, picks its likeliest span.

    Args:
        evidence: the tagger's logit for each character.
        spans: the span maps' score for each span as a source, [longest, longest].
        threshold: as a logit.

    Returns:
        A table like `spans`, with the character's score for each span that was picked, and -inf elsewhere.
    """
    covering = spans.logcumsumexp(0).flip(1).logcumsumexp(1).flip(1).diagonal()  # of all the spans around a character
    scores = (1 - MAPS_WEIGHT) * evidence + MAPS_WEIGHT * covering[: len(evidence)]
    scores += (scores.logsumexp(0) - scores.max() - 1).relu()  # a figure may be spread thinly over many characters
    picked, taken = torch.full_like(spans, -torch.inf), set[int]()
    for at in scores.topk(int((scores > threshold).sum())).indices.tolist():
        i, after = divmod(int(spans[: at + 1, at:].argmax()), len(spans) - at)
        if taken.isdisjoint(inside := range(i, at + after + 1)):
            picked[i, at + after] = scores[at]
            taken.update(inside)
    return picked


def category_logits(tags: Tensor, i: int, j: int) -> dict[str, Tensor]:
    """Return the logits of each category for the source from i to j. Its head word is usually last, and counts more."""
    logits = (tags[i : j + 1].mean(0) + tags[j]) / 2
    return dict(zip(CATEGORIES, logits.split(OUTPUTS)[1:], strict=True))


def categories(tags: Tensor, i: int, j: int) -> dict[str, str]:
    """Return the likeliest construction and domain of the source from i to j."""
    return {name: list(CATEGORIES[name])[int(x.argmax())] for name, x in category_logits(tags, i, j).items()}


def category_loss(tags: Tensor, i: int, j: int, labels: dict[str, str | None]) -> Tensor:
    """A category that is not given, or that has a name of the user's own, is not learned."""
    loss = tags.new_zeros(())
    for name, logits in category_logits(tags, i, j).items():
        if (label := labels[name]) and label in CATEGORIES[name]:
            loss = loss + cross_entropy(logits, torch.tensor(list(CATEGORIES[name]).index(label), device=tags.device))
    return loss
