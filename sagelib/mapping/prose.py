"""The logistic regression by which a calibrated model that has no tagger judges a whole sentence.

No model is given one any more. Those that users saved with one keep it, so that they mark what they always did.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from sagelib.mapping.decoding import source_scores
from sagelib.mapping.markers import has_marker
from sagelib.mapping.model import TARGET, TYPES, Scores

MOST_LOWERED = 3.5  # configure marks few verb metaphors, so the regression may not overrule a source by more
CUE_WEIGHT = 5.0  # scales the cues up, so that the penalty on the weights spares them
ACTION = TYPES.index("action")


def features(scores: Scores, texts: Sequence[str]) -> Tensor:
    """The best noun source and action, whether there is a marker, the length, and then the sentence's vector."""
    best = scores.spans[:, : ACTION + 1].flatten(2).amax(2)
    surface = best.new_tensor([(has_marker(text), math.log(len(text))) for text in texts])
    return torch.cat([CUE_WEIGHT * best, CUE_WEIGHT * surface, scores.pooled], dim=1)


def rescored(scores: Scores, sentence: Tensor) -> Tensor:
    """The sources' scores, given each sentence's own. Its likeliest source takes that score, and the rest no more."""
    sources, sentence = source_scores(scores), sentence[:, None]
    is_action = scores.spans[:, :TARGET].argmax(1) == ACTION
    likeliest = (sources - MOST_LOWERED * is_action).flatten(1).argmax(1, keepdim=True)
    capped = sources.flatten(1).minimum(sentence).scatter(1, likeliest, sentence)
    return capped.view_as(sources).maximum(sources - MOST_LOWERED)
