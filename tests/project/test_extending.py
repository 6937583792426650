"""The recipes of docs/extending.md and CONTRIBUTING.md."""

import re
from types import SimpleNamespace

import pytest
from folders import ROOT

from sagelib import Tree
from sagelib.corpora.corpus import Corpus
from sagelib.corpora.public import CORPORA
from sagelib.errors import UserError
from sagelib.formats.text import entity_record
from sagelib.metaphor import corpus as metaphor
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.presets import preset
from sagelib.metaphor.train import train
from sagelib.ner import corpus as ner
from sagelib.syntax.parsers import BACKENDS


def test_the_example_of_a_model_runs(tmp_path, monkeypatch):
    page, names = (ROOT / "docs" / "extending.md").read_text("utf-8"), {"__name__": "example"}
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"(?s)```python\n(.+?)```", page)[0], names)
    assert (type(names["model"].sage).__name__, len(names["model"].predict("寒风啃着他的耳朵。"))) == ("WordMean", 1)


def test_a_parser_is_one_backend(sample, tmp_path, monkeypatch):
    def parse(texts):
        words = [list(text.replace(" ", "")) for text in texts]
        return [Tree(t, w, range(len(w)), ["next"] * len(w), scheme="chain") for t, w in zip(texts, words, strict=True)]

    backend = SimpleNamespace(DEFAULT_MODEL="plain", locate=lambda _: tmp_path, load=lambda _: parse)
    monkeypatch.setitem(BACKENDS, "chain", backend)
    train(sample[::5], preset("quick", parser="chain", epochs=1)).save(tmp_path / "model")
    model = Detector.load(tmp_path / "model")
    assert (model.scheme, list(model.vocabulary.relations), len(model.predict("风来了"))) == ("chain", ["next"], 1)


def test_a_corpus_is_one_entry_and_may_serve_two_tasks(monkeypatch):
    readers = {
        "metaphor": lambda _: [{"text": "齊王如虎", "label": 2, "split": "test"}],
        "ner": lambda _: [entity_record("齊王如虎", [(0, 1, "PER")])],
    }
    toy = Corpus("toy", "owner/toy", "abc", "its authors", "none stated", readers=readers)
    vars(toy)["files"] = {}
    monkeypatch.setitem(CORPORA, "toy", toy)
    assert list(metaphor.read("toy:test")["label"]) == ["noun"]
    assert ner.read("toy")["entities"][0] == [(0, 1, "PER", "齊王")]
    with pytest.raises(UserError, match=r"\(sample, ccl2018, csr, toy\)"):
        metaphor.read("nothing")
