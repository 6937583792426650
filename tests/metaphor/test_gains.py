import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score

from sagelib.errors import UserError
from sagelib.intervals import combined_interval
from sagelib.metaphor.gains import gain_interval, mean_f1, resampled_gains, stored_probabilities

GOLD = np.repeat([0, 1, 2], [40, 130, 130])


def runs(error_rates, seed):
    rng = np.random.default_rng(seed)
    return np.stack([np.where(rng.random(len(GOLD)) < rate, (GOLD + 1) % 3, GOLD) for rate in error_rates])


def interval(*arguments):
    return np.percentile(resampled_gains(GOLD, *arguments), [2.5, 97.5])


def test_the_mean_is_that_of_scikit_learns_scores():
    answers = runs([0.1, 0.2, 0.5], 0)
    assert mean_f1(GOLD, answers) == pytest.approx(100 * np.mean([f1_score(GOLD, a, average="macro") for a in answers]))


def test_for_one_seed_it_is_scipys_paired_bootstrap():
    a, b = runs([0.1], 0), runs([0.2], 1)

    def gain(gold, a, b):
        return mean_f1(gold, a[None]) - mean_f1(gold, b[None])

    theirs = stats.bootstrap((GOLD, a[0], b[0]), gain, paired=True, method="percentile", n_resamples=2000, rng=1)
    assert interval(a, b) == pytest.approx(theirs.confidence_interval, abs=0.7)


def test_a_model_never_beats_itself_however_its_seeds_differ():
    answers = runs([0.05, 0.4], 0)
    assert not resampled_gains(GOLD, answers, answers).any()


def test_a_gain_that_one_seed_made_is_in_doubt_only_over_seeds():
    a, b = runs([0.02, 0.3, 0.3], 0), runs([0.3, 0.28, 0.28], 1)
    assert gain_interval(GOLD, a, b)[0] < 0 < interval(a, b)[0]


def test_the_interval_over_both_holds_the_one_over_seeds_and_the_one_over_sentences():
    a, b = runs([0.1, 0.2, 0.22], 0), runs([0.2, 0.18, 0.2], 1)
    each = [100 * np.subtract(*(f1_score(GOLD, x, average="macro") for x in pair)) for pair in zip(a, b, strict=True)]
    low, high = gain_interval(GOLD, a, b)
    for narrower in (stats.ttest_1samp(each, 0).confidence_interval(), interval(a, b)):
        assert low < narrower[0] < narrower[1] < high
    with pytest.raises(UserError, match="two seeds"):
        gain_interval(GOLD, a[:1], b[:1])


@pytest.mark.parametrize(("of_seeds", "of_sentences"), [(2, 0.1), (2, 0.7), (1, 1), (0.1, 1)])
def test_with_three_seeds_it_holds_the_true_gain_95_times_in_100(of_seeds, of_sentences):
    rng, margins = np.random.default_rng(0), np.array([-1.96, 1.96]) * of_sentences
    gains = rng.normal(0, of_sentences, (2000, 1)) + rng.normal(0, of_seeds, (2000, 3))
    low, high = np.transpose([combined_interval(each, each.mean() + margins) for each in gains])
    assert 0.94 <= np.mean((low <= 0) & (high >= 0)) <= 0.99


def test_unequal_numbers_of_seeds_are_refused():
    with pytest.raises(UserError, match="same seeds"):
        resampled_gains(GOLD, runs([0.1], 0), runs([0.1, 0.1], 0))


def test_stored_runs_come_in_the_order_of_their_seeds_and_of_the_ids_asked_for(tmp_path):
    (tmp_path / "mine").mkdir()
    for seed in (10, 2):
        (tmp_path / "mine" / f"seed{seed}.csv").write_text(f"id,p_literal,p_verb,p_noun\n01,{seed},0,0\n1,0,{seed},0\n")
    expected = [[[0, 2, 0], [2, 0, 0]], [[0, 10, 0], [10, 0, 0]]]
    assert stored_probabilities("mine", ["1", "01"], tmp_path).tolist() == expected
    with pytest.raises(UserError, match="no test predictions"):
        stored_probabilities("other", ["1"], tmp_path)
