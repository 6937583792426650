"""GlobalPointer for pairs of spans, after Su Jianlin's GPLinker: a map for each type of span, and two for links."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from sagelib.encoder import Sentences
from sagelib.mapping.metaphors import KINDS
from sagelib.mapping.presets import MappingSettings
from sagelib.mapping.tagger import Tagger
from sagelib.pointer.lstm import BiLSTM
from sagelib.pointer.model import GlobalPointer, span_loss

TYPES = (*KINDS, "target")
TARGET = TYPES.index("target")
CUES = 4  # the numbers that `prose.features` puts beside a sentence's vector


class Scores(NamedTuple):
    spans: Tensor  # [sentences, types, longest, longest], with -inf where there is no span
    links: Tensor  # [sentences, 2, longest, longest]: a source's start to its target's start, and end to end
    pooled: Tensor  # [sentences, width]
    tags: Tensor  # [sentences, longest, outputs]: the tagger's. A model with no tagger has no outputs


class PairScorer(nn.Module):
    """The model on top of the encoder.

    Args:
        width: the size of the encoder's vectors.
        settings: the layers' sizes.
    """

    def __init__(self, width: int, settings: MappingSettings) -> None:
        super().__init__()
        self.longest_span = settings.longest_span
        self.context, self.dropout = BiLSTM(width, settings.lstm), nn.Dropout(settings.dropout)
        self.spans = GlobalPointer(2 * settings.lstm, len(TYPES), settings.size, rope=True)
        self.links = GlobalPointer(2 * settings.lstm, 4, settings.size, rope=True)
        nn.init.zeros_(self.links.qk.bias)  # a link is added to a span's score, so it starts at 0 and not at -5
        self.tagger = Tagger(width, 2 * settings.lstm, settings.tagger, settings.dropout) if settings.tagger else None
        if settings.calibrate and not settings.tagger:  # a saved model may have a regression in its place
            self.sentence = nn.Linear(CUES + 2 * settings.lstm, 1).requires_grad_(False)

    def forward(self, h: Tensor, characters: Sentences) -> Scores:
        """From the encoder's vectors h, [characters, width]."""
        kept = self.dropout(h.new_ones(len(characters.lengths), h.shape[1]))  # each sentence loses some dimensions
        encoded = h * kept[characters.owner]
        h = self.dropout(self.context(encoded, characters))
        spans, halves = self.spans(h, characters), self.links(h, characters)
        everywhere = torch.ones(spans.shape[-2:], dtype=torch.bool, device=h.device)
        # GlobalPointer fills only i <= j, and a target may come first. So each link map is made of two triangles.
        links = torch.where(everywhere.triu(), halves[:, :2], halves[:, 2:].mT)
        pooled = characters.pad(h).masked_fill(~characters.is_token[..., None], -torch.inf).amax(1)
        tags = characters.pad(self.tagger(encoded, h) if self.tagger else h[:, :0])
        return Scores(spans.masked_fill(everywhere.triu(self.longest_span), -torch.inf), links, pooled, tags)


def target_scores(scores: Scores, sentence: int, i: int, j: int) -> Tensor:
    """For the source from i to j, the score of each span from k to l as its target: [longest, longest]."""
    starts, ends = scores.links[sentence]
    return scores.spans[sentence, TARGET] + starts[i, :, None] + ends[j, None, :]


def pair_loss(
    scores: Scores, is_span: Tensor, targets: Mapping[tuple[int, int, int], Sequence[tuple[int, int]]]
) -> Tensor:
    """GlobalPointer's loss twice: to find each sentence's spans, and to find each true source's targets.

    Args:
        scores: the model's.
        is_span: the true spans, in the shape of `scores.spans`.
        targets: for each true source, as (sentence, i, j), the (k, l) of each of its targets.
    """
    loss = len(TYPES) * span_loss(scores.spans, is_span)
    if targets:
        given_source = torch.stack([target_scores(scores, *source) for source in targets])[:, None]
        is_target = torch.zeros(given_source.shape, dtype=torch.bool)
        for number, spans in enumerate(targets.values()):
            for start, end in spans:
                is_target[number, 0, start, end] = True
        loss = loss + len(targets) / len(is_span) * span_loss(given_source, is_target.to(is_span.device))
    return loss
