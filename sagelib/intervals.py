"""Confidence intervals for a score, by resampling the test set."""

from collections.abc import Callable

import numpy as np

RESAMPLES = 2000


def bootstrap_interval(rows: np.ndarray, score: Callable[[np.ndarray], float]) -> list[float]:
    """A 95% percentile bootstrap. It shows the variation between test sets, and not that between seeds.

    Args:
        rows: one for each sentence.
        score: gives the score of any selection of those rows.
    """
    from scipy import stats  # late, as it takes a second to import and a prediction does not need it

    if len(rows) == 1:  # every resample is the same
        return [score(rows)] * 2
    numbers = (np.arange(len(rows)),)
    result = stats.bootstrap(
        numbers, lambda drawn: score(rows[drawn]), n_resamples=RESAMPLES, batch=100, method="percentile", rng=0
    )
    return [float(end) for end in result.confidence_interval]
