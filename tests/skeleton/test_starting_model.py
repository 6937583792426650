"""Training that goes on from a saved model, for every task."""

import json
from dataclasses import replace

import pandas as pd
import pytest
import torch
from variants import MaxPooled

import sagelib
from sagelib.cli import main
from sagelib.errors import UserError
from sagelib.export import plain_records
from sagelib.hardware import Hardware
from sagelib.metaphor import PROBABILITIES
from sagelib.metaphor import train as metaphor
from sagelib.metaphor.presets import preset
from sagelib.ner import corpus, presets
from sagelib.ner.entities import Entity
from sagelib.ner.recogniser import Recogniser
from sagelib.ner.train import load_or_train, prepare, train

CPU = Hardware.choose("cpu", "fp32")


def weights(model):
    return {name: x.clone() for name, x in model.state_dict().items() if "pooler" not in name}  # BERT's is not used


def same(a, b):
    return a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)


@pytest.mark.parametrize(
    ("task", "fixture"), [("metaphor", "saved"), ("ner", "saved_recogniser"), ("mapping", "saved_finder")]
)
def test_the_command_starts_from_the_saved_weights_and_settings(task, fixture, request, tmp_path, capsys):
    folder = request.getfixturevalue(fixture)

    def go_on(*flags):
        return main(
            ["train", task, "sample", "--from", str(folder), "--out", str(tmp_path / "new"), "--epochs=1", *flags]
        )

    def load(path):
        return sagelib.load(path, device="cpu", precision="fp32")

    steps = {} if task == "metaphor" else {"min_steps": 1}
    assert go_on("--learning-rate=0", "--seed=5", *["--min-steps=1"] * len(steps)) == 0
    old, new = load(folder), load(tmp_path / "new")
    assert same(weights(old), weights(new))
    assert new.settings == replace(old.settings.continued(), epochs=1, learning_rate=0.0, seed=5, **steps)
    assert go_on("--no-frozen", *["--min-steps=1"] * len(steps)) == 0
    assert not same(weights(old.encoder), weights(load(tmp_path / "new").encoder))
    for flags, message in {"--size=8": "size must stay 64", "--preset=quick": "leave out --preset"}.items():
        assert go_on(flags) == 1
        assert message in capsys.readouterr().err
    other = next(name for name in ("ner", "metaphor") if name != task)
    assert main(["train", other, "sample", "--from", str(folder), "--out", str(tmp_path / "other")]) == 1
    assert f"a model for the task {task}" in capsys.readouterr().err


def test_a_new_type_is_learned_and_leaves_the_old_scores_as_they_were(saved_recogniser, tmp_path, caplog):
    old, rows = Recogniser.load(saved_recogniser, CPU), corpus.read("sample")[:20]
    rows = rows.assign(entities=[[Entity.at(text, 0, 0, "A")] for text in rows["text"]])
    still = train(rows, replace(old.settings, learning_rate=0.0, epochs=1, min_steps=0), CPU, start=old)
    assert (still.types, "Adding to the model's types" in caplog.text) == ([*old.types, "A"], True)
    assert torch.allclose(still.scores("齊王來")[:-1], old.scores("齊王來"), atol=1e-5)

    (tmp_path / "a.json").write_text(json.dumps(plain_records(rows)), "utf-8")
    assert (
        main(["train", "ner", str(tmp_path / "a.json"), "--from", str(saved_recogniser), "--out", str(tmp_path / "m")])
        == 0
    )
    found = Recogniser.load(tmp_path / "m").predict(rows)
    assert (found["predicted"] == found["entities"]).mean() > 0.7
    with pytest.raises(UserError, match="look like one"):
        train(rows.assign(entities=[[Entity.at(text, 0, 0, "per")] for text in rows["text"]]), old.settings, start=old)


def test_a_new_type_gets_enough_steps_unless_the_user_says_otherwise(saved_recogniser):
    old, rows = Recogniser.load(saved_recogniser, CPU), corpus.read("sample")[:20]
    old.settings = replace(old.settings, min_steps=0)
    renamed = rows.assign(entities=[[Entity.at(text, 0, 0, "A")] for text in rows["text"]])
    for source, asked, steps in [(rows, 0, 0), (renamed, 0, 100), (renamed, 60, 100), (renamed, 5, 5)]:
        assert prepare(source, replace(old.settings, min_steps=asked), old).settings.min_steps == steps


def test_the_start_is_left_as_it_was_and_is_part_of_the_runs_key(tmp_path):
    rows, settings = corpus.read("sample")[:20], presets.preset("full", epochs=1, min_steps=0)
    first = load_or_train(rows, settings, runs=tmp_path)
    before = weights(first)
    second = load_or_train(rows, settings, runs=tmp_path, start=first)
    assert (same(before, weights(first)), same(before, weights(second))) == (True, False)
    for start, folders in [(load_or_train(rows, settings, runs=tmp_path), 2), (second, 3)]:
        load_or_train(rows, settings, runs=tmp_path, start=start)
        assert len(list(tmp_path.iterdir())) == folders
    with pytest.raises(UserError, match="frozen must stay False"):
        train(rows, replace(settings, frozen=True), start=first)
    with pytest.raises(UserError, match="must be a model for the task ner"):
        train(rows, settings, start="a folder")


def test_sage_keeps_its_class_and_one_discount_of_the_prior(sample):
    rows = sample[sample["split"] == "train"]
    few = pd.concat([rows[rows["label"] != "literal"][::2], rows[rows["label"] == "literal"][:8]])
    old = metaphor.train(few, preset("best", epochs=1, feed_forward=8), CPU, MaxPooled)
    new = metaphor.train(few, replace(old.settings, learning_rate=0.0), CPU, start=old)
    for model in (old, new):
        assert type(model.sage) is type(model.partner.sage) is MaxPooled
        model.partner = None
    assert new.predict(few)[PROBABILITIES].to_numpy() == pytest.approx(
        old.predict(few)[PROBABILITIES].to_numpy(), abs=1e-5
    )


def test_sage_adds_new_words_after_the_old_ones_and_goes_on_from_its_partner_too(sample):
    old = metaphor.train(sample[::3], preset("best", epochs=1, feed_forward=8), CPU)
    new = metaphor.train(sample, replace(old.settings, learning_rate=0.0), CPU, start=old)
    assert old.vocabulary.words.items() < new.vocabulary.words.items()
    for before, after in [(old, new), (old.partner, new.partner)]:
        words = before.sage.syntax.words.weight
        assert torch.allclose(after.sage.syntax.words.weight[: len(words)], words, atol=0.02)
