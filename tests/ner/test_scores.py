import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from sagelib.ner.entities import Entity
from sagelib.ner.scores import micro_f1, outcomes, score

SPANS = [Entity(i, j, kind, "") for i in range(4) for j in range(i, 4) for kind in "AB"]
entities = st.sets(st.sampled_from(SPANS), max_size=5).map(sorted)


def spans(*triples):
    return [Entity(*triple, "") for triple in triples]


@given(st.lists(st.tuples(entities, entities), min_size=1, max_size=4))
def test_scores_equal_scikit_learns_and_outcomes_account_for_everything(pairs):
    gold, predicted = zip(*pairs, strict=True)
    scores = score(gold, predicted)
    for kind, ours in [("AB", scores), *scores["per_type"].items()]:
        flags = ([span in row for row in side for span in SPANS if span.type in kind] for side in (gold, predicted))
        expected = precision_recall_fscore_support(*flags, average="binary", zero_division=0)[:3]
        assert (ours["precision"], ours["recall"], ours["f1"]) == pytest.approx(expected)
    assert micro_f1(gold, predicted) == pytest.approx(scores["f1"])
    assert scores["f1_interval"][0] - 1e-9 <= scores["f1"] <= scores["f1_interval"][1] + 1e-9

    table = outcomes(gold, predicted)
    assert (table["outcome"] != "spurious").sum() == sum(map(len, gold))
    assert sorted(table["answer"].dropna()) == sorted(entity for row in predicted for entity in row)


def test_each_kind_of_error_and_each_nesting():
    gold = spans((0, 0, "LOC"), (0, 1, "PER"), (3, 5, "PER"), (7, 8, "JOB"), (10, 11, "LOC"))
    predicted = spans((0, 0, "LOC"), (0, 1, "PER"), (3, 3, "PER"), (4, 5, "PER"), (7, 8, "PER"), (11, 12, "TIME"))
    table = outcomes([gold], [predicted])
    assert table[["start_idx", "end_idx", "outcome"]].to_numpy().tolist() == [
        [0, 0, "right"],
        [0, 1, "right"],
        [3, 3, "spurious"],
        [3, 5, "wrong boundary"],
        [7, 8, "wrong type"],
        [10, 11, "missed"],
        [11, 12, "spurious"],
    ]
    scores = score([gold], [predicted[1:]])
    assert scores["errors"] == {"wrong boundary": 1, "wrong type": 1, "missed": 2, "spurious": 2}
    assert {name: (row["recall"], row["precision"], row["support"]) for name, row in scores["per_nesting"].items()} == {
        "flat": (0, 0.2, 3),
        "outer": (1, 0, 1),
        "inner": (0, 0, 1),
    }
