"""The preset `best`: two models averaged, each with its classes' shares discounted."""

import shutil

import numpy as np
import pytest

from sagelib.errors import UserError
from sagelib.hardware import Hardware
from sagelib.metaphor import LABELS, PROBABILITIES
from sagelib.metaphor import train as training
from sagelib.metaphor.corpus import read, with_trees
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.explain import Explainer, syntax_influence
from sagelib.metaphor.presets import preset
from sagelib.settings import BERT
from sagelib.syntax.edits import with_root
from sagelib.views.explanation import show_explanation


@pytest.fixture(scope="module")
def corpus():
    rows = with_trees(read("sample"))
    return rows.drop(rows.index[(rows["label"] == "literal") & (rows.index % 4 > 0)])


@pytest.fixture(scope="module")
def trained(corpus, tiny_spacy):
    return lambda name, rows=corpus, **changes: training.train(
        rows, preset(name, epochs=2, seed=3, parser=f"spacy:{tiny_spacy}", **changes)
    )


@pytest.fixture(scope="module")
def best(trained):
    return trained("best")


def answers(model, corpus):
    return model.predict(corpus)[PROBABILITIES].to_numpy()


def test_it_is_the_mean_of_full_and_quick_each_divided_by_the_root_of_the_prior(best, trained, corpus):
    counts = np.array([best.trained_on[label] for label in LABELS])
    assert counts[0] < counts[1] / 2
    divided = [answers(trained(name), corpus) / np.sqrt(counts) for name in ("full", "quick")]
    expected = np.mean([p / p.sum(1, keepdims=True) for p in divided], axis=0)
    assert answers(best, corpus) == pytest.approx(expected, abs=1e-5)


def test_a_class_that_it_never_saw_gains_nothing(trained, corpus):
    rows = corpus[corpus["label"] != "literal"]
    plain, discounted = (answers(trained("quick", rows, prior_power=power), rows) for power in (0, 1))
    assert (discounted[:, 0] < plain[:, 0]).all()


def test_it_is_saved_whole_and_may_be_replaced(best, corpus, tiny_models, tmp_path):
    for _ in range(2):
        best.save(tmp_path / "model")
    moved = shutil.copytree(tiny_models / BERT, tmp_path / "moved")
    for encoder in (None, str(moved)):
        loaded = Detector.load(tmp_path / "model", encoder=encoder)
        assert answers(loaded, corpus) == pytest.approx(answers(best, corpus), abs=1e-6)
    assert loaded.partner.settings.encoder.endswith("moved")
    shutil.rmtree(tmp_path / "model" / "partner")
    with pytest.raises(UserError, match="partner is not a saved model"):
        Detector.load(tmp_path / "model")


def test_saving_never_takes_a_users_files_for_a_partner(best, saved, tmp_path):
    best.save(tmp_path / "two")
    shutil.copytree(saved, tmp_path / "one")
    for name in ("one", "two"):
        mine = tmp_path / name / "partner" / "mine.txt"
        mine.parent.mkdir(exist_ok=True)
        mine.touch()
        with pytest.raises(UserError, match="move it out"):
            best.save(tmp_path / name)
        assert mine.exists()


def test_ctrl_c_while_the_partner_trains_stops_the_run(trained, monkeypatch):
    fit = training.fit
    monkeypatch.setattr(training, "fit", lambda *arguments: fit(*arguments)[:1])
    with pytest.raises(KeyboardInterrupt):
        trained("best")


def test_the_explanation_is_of_the_two_together(best, corpus, monkeypatch):
    for model in (best, best.partner):
        monkeypatch.setattr(model, "hardware", Hardware.choose("cpu", "fp32"))
        model.cpu()
    tree = corpus["tree"].iloc[0]
    explainer, edited = Explainer(best, tree), with_root(tree, 1)
    for each in (tree, edited):
        assert list(explainer.probabilities(each).values()) == pytest.approx(answers(best, each)[0], abs=1e-5)
    page = show_explanation(best, tree, edited).data
    assert ("averages two" in page, "= semantic" in page, "a random tree" in page) == (True, False, True)
    with pytest.raises(UserError, match="averages two"):
        syntax_influence(best, corpus)
