"""`sagelib compare`, with tiny models under the names of the papers' encoders."""

import json
import shutil

import pandas as pd
import pytest
import tiny

from sagelib.cli import main
from sagelib.metaphor import presets as metaphor_presets
from sagelib.ner import presets as ner_presets
from sagelib.runs import read_runs


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("SAGELIB_MODELS", str(tmp_path / "models"))
    return tmp_path / "models"


def test_six_encoders_are_compared_and_a_missing_one_is_made_up_later(models, tmp_path, capsys):
    first, *others = ner_presets.PAPER_ENCODERS.values()
    for name in others:
        tiny.encoder(models / name)
    command = ["compare", "ner", "sample", "--out", str(tmp_path / "out"), "--epochs", "1"]
    assert main(command) == 1
    printed = capsys.readouterr()
    assert (f"NOT RUN: {first}" in printed.err, len(printed.out.splitlines())) == (True, 5)

    tiny.encoder(models / first, "roberta")
    assert main(command) == 0
    assert capsys.readouterr().err.count("Training on") == 1
    runs = read_runs(tmp_path / "out").set_index("variant")["run"]
    assert {name: run["settings"]["encoder"] for name, run in runs.items()} == ner_presets.PAPER_ENCODERS
    assert list(pd.read_csv(tmp_path / "out/sikubert/seed0.csv")) == ["sentence", "start_idx", "end_idx", "type"]

    assert main([*command, "--no-rope"]) == 1
    assert "is not a run with this data and these settings" in capsys.readouterr().err


def test_four_encoders_are_compared_on_a_file_with_no_test_split(models, tmp_path, sample, tiny_ltp, capsys):
    for architecture, (name, _) in metaphor_presets.PAPER_ENCODERS.items():
        tiny.encoder(models / name, architecture)
    shutil.copytree(tiny_ltp, models / "LTP" / "small")
    sample[::10][["text", "label"]].to_json(tmp_path / "mine.jsonl", orient="records", lines=True)
    command = ["compare", "metaphor", str(tmp_path / "mine.jsonl"), "--out", str(tmp_path / "out"), "--epochs", "1"]
    assert main([*command, "--seeds", "3"]) == 0
    printed = capsys.readouterr()
    assert "no test split" in printed.err
    assert [(row["seed"], row["test"]) for row in map(json.loads, printed.out.splitlines())] == [(3, None)] * 8
    settings = pd.DataFrame([run["settings"] for run in read_runs(tmp_path / "out")["run"]])
    assert list(settings["syntax"]) == [False, True] * 4
    assert list(settings["transformer"]) == list(settings["encoder"].str.contains("electra"))
