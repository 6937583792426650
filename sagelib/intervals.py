"""Confidence intervals for a score: over test sentences, and over seeds too."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from sagelib.errors import UserError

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


def combined_interval(by_seed: Sequence[float] | np.ndarray, over_sentences: Iterable[float]) -> list[float]:
    """A 95% interval over both seeds and sentences, which is never narrower than either alone.

    On each side, the margin of Student's t over the seeds and the margin over the sentences add in squares.

    Args:
        by_seed: the score, or the gain, that each seed gave on the whole test set.
        over_sentences: the 95% interval for their mean, with the seeds held fixed.
    """
    from scipy import stats

    if len(by_seed) < 2:
        raise UserError("an interval over seeds needs at least two seeds")
    mean, (low, high) = np.mean(by_seed), over_sentences
    margin = stats.t.ppf(0.975, len(by_seed) - 1) * np.std(by_seed, ddof=1) / np.sqrt(len(by_seed))
    return [float(mean - np.hypot(margin, mean - low)), float(mean + np.hypot(margin, high - mean))]
