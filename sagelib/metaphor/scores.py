"""How good a set of predictions is."""

import logging
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from sagelib.intervals import bootstrap_interval
from sagelib.metaphor import LABELS, METAPHOR

log = logging.getLogger(__name__)


def comparable(gold: Iterable[str], predicted: Iterable[str]) -> tuple[list[str], list[str], list[str]]:
    """Both lists, and their classes. If either has a metaphor of no stated kind, verb and noun count as one class."""
    gold, predicted = list(gold), list(predicted)
    if METAPHOR not in (*gold, *predicted):
        return gold, predicted, list(LABELS)
    gold, predicted = ([x if x == "literal" else METAPHOR for x in labels] for labels in (gold, predicted))
    return gold, predicted, ["literal", METAPHOR]


def confusion(gold: Iterable[str], predicted: Iterable[str]) -> np.ndarray:
    """A row for each gold class, and a column for each predicted one."""
    gold, predicted, classes = comparable(gold, predicted)
    counts = Counter(zip(gold, predicted, strict=True))
    return np.array([[counts[row, column] for column in classes] for row in classes])


def score(gold: Iterable[str], predicted: Iterable[str]) -> dict[str, Any]:
    """Scores from 0 to 1. The confusion matrix has a row for each gold label and a column for each predicted one."""
    from sklearn import metrics  # late, as it takes a second to import and a prediction does not need it

    gold, predicted, classes = comparable(gold, predicted)
    if absent := [label for label in classes if label not in gold]:
        log.warning("No sentence is labelled %s, so this macro-F1 is not one over all classes.", " or ".join(absent))
    table = metrics.precision_recall_fscore_support(gold, predicted, labels=classes, zero_division=0)
    counts = confusion(gold, predicted)
    return {
        "sentences": len(gold),
        "accuracy": float(metrics.accuracy_score(gold, predicted)),
        "macro_f1": macro_f1(counts),
        "macro_f1_interval": macro_f1_interval(counts),
        "per_class": {
            label: {"precision": float(precision), "recall": float(recall), "f1": float(f1), "support": int(support)}
            for label, precision, recall, f1, support in zip(classes, *table, strict=True)
        },
        "labels": classes,
        "confusion_matrix": counts.tolist(),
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
