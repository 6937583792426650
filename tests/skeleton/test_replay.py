"""Learning from a few corrections, without forgetting the rest."""

import json

import pandas as pd
import pytest
import torch

import sagelib
from sagelib.cli import main
from sagelib.corpora.splits import FEW, training_rows
from sagelib.errors import UserError
from sagelib.mapping.train import prepare
from sagelib.ner.entities import Entity
from sagelib.skeleton.replay import SPARED, TEMPERATURE, replayed, spared, with_replay
from sagelib.views import sample_file


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_replay_is_the_divergence_from_the_first_scores(saved_recogniser):
    example = next(sagelib.load(saved_recogniser).examples(["風"]))
    logits = torch.tensor([3.0, -1.0, -torch.inf])
    first = torch.distributions.Bernoulli(logits=logits[:2] / TEMPERATURE)
    loss = with_replay(lambda _: torch.tensor(0.5), lambda _: logits.clone(), [example], weight=3.0)
    assert loss([]) == 0.5
    logits[:2] = torch.tensor([1.0, 2.0])
    divergence = torch.distributions.kl_divergence(
        first, torch.distributions.Bernoulli(logits=logits[:2] / TEMPERATURE)
    )
    assert loss([]) == pytest.approx(0.5 + 3.0 * TEMPERATURE * divergence.sum())


def test_what_the_user_corrected_and_what_shows_the_change_are_not_replayed(saved_recogniser):
    sample, model = sagelib.read("sample", "ner")[:12], sagelib.load(saved_recogniser)
    texts = list(sample["text"])
    again = replayed(model, sample, [f" {texts[1]}"], [texts[2][1:-1]])
    kept = [text for text in texts[3:] if text not in spared(sample)]
    assert [example.tokens for example in again] == [example.tokens for example in model.examples(kept)]


def test_a_few_sentences_are_all_learned_from_unless_they_are_named_as_dev():
    rows = pd.DataFrame({"text": [f"第{n}句" for n in range(FEW)]})
    assert list(training_rows(rows[:1], keep_few=True)["split"]) == ["train"]
    assert list(training_rows(rows[1:], keep_few=True)["text"]) == list(rows["text"][1:])
    assert list(training_rows(rows[:2].assign(split=["dev", "train"]), keep_few=True)["text"]) == ["第1句"]
    for corpus in (rows, rows[:60].assign(split=["train", "dev"] * 30)):
        assert training_rows(corpus, keep_few=True).equals(training_rows(corpus))


@pytest.mark.parametrize(("task", "fixture"), [("ner", "saved_recogniser"), ("mapping", "saved_finder")])
def test_rejections_alone_are_learned_and_replay_keeps_the_other_scores(task, fixture, request):
    start, sample = sagelib.load(request.getfixturevalue(fixture)), sagelib.read("sample", task)
    column = "entities" if task == "ner" else "metaphors"
    rejected = sample[sample[column].map(bool)][["text"]][1:2].assign(**{column: [[]]})

    def scores(model, text):
        spans = model.scores(text) if task == "ner" else model.scores(text).spans
        return spans[spans.isfinite()].sigmoid()

    kept, free = (sagelib.train(task, rejected, start=start, **changes) for changes in ({}, {"replay": 0.001}))
    drift = [sum((scores(m, text) - scores(start, text)).abs().sum() for text in spared(sample)) for m in (kept, free)]
    assert drift[0] < 0.7 * drift[1]
    assert scores(kept, rejected["text"].item()).sum() < scores(start, rejected["text"].item()).sum()
    assert (len(kept.history), kept.history["dev_score"].isna().all()) == (3, True)
    assert len(kept.texts["train"] - start.texts["train"]) <= 1  # the sample's labels were not learned
    assert sagelib.train(task, rejected, start=start).folder == kept.folder
    with pytest.raises(UserError, match="replay needs a model to start from"):
        sagelib.train(task, sample, replay=1.0)


def test_the_command_says_what_changed_in_the_users_other_sentences(saved_recogniser, tmp_path, capsys):
    texts = ["𠮷人廉頗為趙將。", "廉頗至秦。", "李牧守邊。"]
    right = [Entity(2, 3, "名", "廉頗")]
    (tmp_path / "a.txt").write_text("\n".join(texts), "utf-8")
    (tmp_path / "right.jsonl").write_text(json.dumps({"text": texts[0], "entities": [right[0]._asdict()]}), "utf-8")
    flags = ["--corrections", "right.jsonl", "--from", str(saved_recogniser), "--out", "mine", "--learning-rate=0.01"]
    assert main(["train", "ner", "a.txt", *flags]) == 0
    before, after = (sagelib.load(folder).predict(texts)["predicted"] for folder in (saved_recogniser, "mine"))
    said = capsys.readouterr().err
    assert (after[0], "it marked 0 exactly as you did, and now marks 1 so." in said) == (right, True)
    assert f"Of 2 of your unlabelled sentences, its marks changed in {(before != after)[1:].sum()}." in said


@pytest.mark.full("encoder")
def test_prose_learns_four_corrections_with_no_corpus(tmp_path, monkeypatch):
    monkeypatch.setenv("SAGELIB_DATA", str(tmp_path / "none"))
    start, column = sagelib.load("prose"), "metaphors"

    def is_right(model, rows):
        found = model.predict(rows)
        return pd.Series(
            [{m[:3] for m in a} == {m[:3] for m in b} for a, b in zip(found[column], found["predicted"], strict=True)],
            rows.index,
        )

    essay = sagelib.read(sample_file("corrections-first.jsonl"), "mapping")
    sample = sagelib.read("sample", "mapping")[::SPARED]
    four = essay[~is_right(start, essay)][["text", column]][:4]
    model = sagelib.train("mapping", four, start=start)
    assert (is_right(model, four).sum() >= 3, model.threshold) == (True, start.threshold)
    assert is_right(model, sample).sum() >= is_right(start, sample).sum() - 2


def test_more_corrected_metaphors_get_more_steps_unless_the_user_says_otherwise(saved_finder):
    start, rows = sagelib.load(saved_finder), sagelib.read("sample", "mapping")[["text", "metaphors"]]
    for count, changes, steps in [(4, {}, 60), (30, {}, 150), (200, {}, 300), (30, {"min_steps": 10}, 10)]:
        assert prepare(rows[:count], start.settings.continued().changed(**changes), start).settings.min_steps == steps
