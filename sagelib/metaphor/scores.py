"""How good a set of predictions is."""

import logging
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn import metrics

from sagelib.intervals import bootstrap_interval
from sagelib.metaphor import LABELS

log = logging.getLogger(__name__)


def score(gold: Iterable[str], predicted: Iterable[str]) -> dict[str, Any]:
    """Scores from 0 to 1. The confusion matrix has a row for each gold label and a column for each predicted one."""
    gold, predicted = list(gold), list(predicted)
    if absent := [label for label in LABELS if label not in gold]:
        log.warning("No sentence is labelled %s, so this macro-F1 is not one over all classes.", " or ".join(absent))
    table = metrics.precision_recall_fscore_support(gold, predicted, labels=LABELS, zero_division=0)
    confusion = metrics.confusion_matrix(gold, predicted, labels=LABELS)
    return {
        "sentences": len(gold),
        "accuracy": float(metrics.accuracy_score(gold, predicted)),
        "macro_f1": macro_f1(confusion),
        "macro_f1_interval": macro_f1_interval(confusion),
        "per_class": {
            label: {"precision": float(precision), "recall": float(recall), "f1": float(f1), "support": int(support)}
            for label, precision, recall, f1, support in zip(LABELS, *table, strict=True)
        },
        "labels": list(LABELS),
        "confusion_matrix": confusion.tolist(),
    }


def macro_f1(confusion: np.ndarray) -> float:
    """The mean F1 of the classes. As in scikit-learn, one that is neither gold nor predicted does not count."""
    gold_plus_predicted = confusion.sum(1) + confusion.sum(0)
    occurs = gold_plus_predicted > 0
    return float(np.mean(2 * confusion.diagonal()[occurs] / gold_plus_predicted[occurs]))


def macro_f1_interval(confusion: np.ndarray) -> list[float]:
    cells = np.repeat(np.arange(confusion.size), confusion.ravel())  # each sentence, as the cell that it fell in
    return bootstrap_interval(
        cells, lambda drawn: macro_f1(np.bincount(drawn, minlength=confusion.size).reshape(confusion.shape))
    )
