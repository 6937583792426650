"""For running prose, where few sentences are figurative: a logistic regression that judges the whole sentence.

It is fitted on sentences that are labelled figurative or not, and raises or lowers the scores of their sources.
"""

import logging
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from sagelib.mapping.decoding import source_scores
from sagelib.mapping.markers import has_marker
from sagelib.mapping.model import TARGET, TYPES, Scores

log = logging.getLogger(__name__)

MOST_LOWERED = 3.5  # configure marks few verb metaphors, so the regression may not overrule a source by more
CUE_WEIGHT = 5.0  # scales the cues up, so that the penalty on the weights spares them
FOLDS = 5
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


def calibrate(layer: nn.Linear, x: np.ndarray, best_source: np.ndarray, figurative: np.ndarray) -> float:
    """Fit the regression into `layer`. Returns the threshold with the best sentence F1 in cross-validation.

    Args:
        layer: takes the weights.
        x: the `features` of each sentence. Those of one work are together, so that few works span two folds.
        best_source: the score of each sentence's best source.
        figurative: each sentence's label.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import precision_recall_curve
    from sklearn.model_selection import KFold, cross_val_predict

    regression = LogisticRegression(C=0.1, solver="newton-cholesky")
    held_out = cross_val_predict(regression, x, figurative, cv=KFold(FOLDS), method="decision_function")
    precision, recall, thresholds = precision_recall_curve(figurative, np.maximum(held_out, best_source - MOST_LOWERED))
    f1 = 2 * precision * recall / np.maximum(precision + recall, 1e-9)
    regression.fit(x, figurative)
    layer.load_state_dict({"weight": torch.tensor(regression.coef_), "bias": torch.tensor(regression.intercept_)})
    threshold = round(float(thresholds[f1[:-1].argmax()]), 2)
    log.info("Calibrated on %d sentences: threshold %.2f, F1 %.3f on held-out folds.", len(x), threshold, f1.max())
    return threshold
