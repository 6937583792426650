"""Corrected labels and spans: from the widgets to their files, and from those to training."""

import json

import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from sagelib.cli import main
from sagelib.errors import UserError
from sagelib.export import own_columns, write_table
from sagelib.mapping import corpus as mapping
from sagelib.mapping.finder import Finder
from sagelib.mapping.metaphors import Metaphor, Span
from sagelib.metaphor import corpus as metaphor
from sagelib.metaphor.review import corrected_scores
from sagelib.ner import corpus as ner
from sagelib.ner.entities import Entity
from sagelib.ner.presets import preset
from sagelib.ner.recogniser import Recogniser
from sagelib.ner.train import train
from sagelib.views.widgets import EntityFinder, MetaphorFinder

TEXTS = ["𠮷人廉頗為趙將。", "藺相如至秦。", "李牧守邊。"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def recogniser():
    return train(ner.read("sample")[:20], preset("quick", epochs=1, min_steps=0))


def unmarked(model):
    return EntityFinder(model, pd.DataFrame({"text": TEXTS, "predicted": [[], [], []]}))


def test_entities_are_added_retyped_and_removed_and_then_trained_on(recogniser):
    tool = unmarked(recogniser)
    for part, kind in [((0, 2, 4), "LOC"), ((0, 5, 6), "LOC"), ((1, 0, 3), "名"), ((2, 0, 2), "名")]:
        tool.select_characters(part)
        tool.mark(kind)
    tool.select(0)
    tool.types["PER"].click()
    tool.select(1)
    tool.remove.click()
    expected = [[Entity(2, 3, "PER", "廉頗")], [Entity(0, 2, "名", "藺相如")], [Entity(0, 1, "名", "李牧")]]
    assert list(unmarked(recogniser).rows["predicted"]) == list(ner.read(tool.corrections.path)["entities"]) == expected
    tool.undo()
    assert [entity.entity for entity in ner.corrections().load()[TEXTS[0]]] == ["廉頗", "趙"]
    tool.select(0)
    tool.mark("per")
    assert "spell them alike" in tool.status.html

    recogniser.save("old")
    assert main(["train", "ner", "corrections-ner.jsonl", "--from", "old", "--out", "new", "--min-steps", "1"]) == 0
    assert Recogniser.load("new").types == [*recogniser.types, "名"]


def test_a_second_window_is_shown_the_first_ones_correction(recogniser):
    one, two = unmarked(recogniser), unmarked(recogniser)
    for tool, part in [(one, (0, 2, 4)), (two, (0, 5, 6))]:
        tool.select_characters(part)
        tool.mark("PER")
    assert "changed in another window" in two.status.html
    assert two.rows["predicted"][0] == ner.corrections().load()[TEXTS[0]] == [Entity(2, 3, "PER", "廉頗")]


def test_a_metaphor_is_marked_and_rejected_and_the_threshold_leaves_it_alone(saved_finder):
    text = "她的笑声像一串铃铛。"
    tool = MetaphorFinder(Finder.load(saved_finder), f"{text}寒风啃着他的耳朵。", "spacy")
    tool.threshold.value = tool.threshold.min
    while tool.rows["predicted"][0]:
        tool.select(0)
        tool.reject.click()
    assert mapping.corrections().load() == {text: []}
    tool.select_characters((0, 7, 9))
    tool.source.click()
    tool.select_characters((0, 2, 4))
    tool.target.click()
    tool.kind.value = "attribute"
    tool.threshold.value = tool.threshold.max
    right = [Metaphor(Span(7, 8, "铃铛"), Span(2, 3, "笑声"), "attribute")]
    assert tool.rows["predicted"][0] == mapping.read("corrections-mapping.jsonl")["metaphors"][0] == right
    tool.select_characters((0, 8, 10), (1, 0, 2))
    assert (tool.source.disabled, "within one sentence" in tool.status.html) == (True, True)
    tool.buttons["Reset sentence"].click()
    assert mapping.corrections().load() == {}


def test_a_bad_line_blocks_only_its_own_sentence_and_other_fields_stay(caplog):
    right = metaphor.corrections()
    lines = [
        '{"text": "风", "label": "nuon"}',
        '{"text": "雨", "label": "verb", "by": "me"}',
        "[1]",
        '{"label": "verb"}',
    ]
    right.path.write_text("\r\n".join(lines), "utf-8-sig")
    assert (right.load(), len(caplog.messages)) == ({"雨": "verb"}, 3)
    right.replace("雨", "noun", "verb")
    with pytest.raises(UserError, match=r"line 1: 'nuon' is not a label"):
        right.replace("风", "noun", None)
    assert right.path.read_text("utf-8").splitlines() == [line.replace('"verb", ', '"noun", ') for line in lines]


def test_corrected_labels_reach_the_scores_and_the_commands(saved, capsys):
    test = metaphor.read("sample:test")
    for text in test["text"][test["label"] == "verb"][:5]:
        metaphor.corrections().replace(text, "noun", None)
    fixed = metaphor.corrections().apply(test)
    table = corrected_scores(test.assign(predicted=test["label"]))
    assert list(table["labels changed"]) == [0, 5]
    assert list(table["macro_f1"]) == [1, f1_score(fixed["label"], test["label"], average="macro")]

    assert main(["evaluate", str(saved), "sample", "--corrections", "corrections-metaphor.jsonl"]) == 0
    assert json.loads(capsys.readouterr().out)["per_class"]["noun"]["support"] == sum(test["label"] == "noun") + 5
    assert main(["train", "metaphor", "sample", "--out", "new", "--corrections", "absent.jsonl"]) == 1


def test_an_export_keeps_a_file_that_a_person_changed(tmp_path, caplog):
    for word in "风雨":
        assert write_table(pd.DataFrame({"text": [word]}), "errors.xlsx") is None
    book = openpyxl.load_workbook("errors.xlsx")
    book.active["B1"], book.active["B2"] = "mine", "doubtful"
    book.save("errors.xlsx")
    copy = write_table(pd.DataFrame({"text": ["雪"]}), "errors.xlsx")
    assert own_columns(copy).to_dict("records") == [{"text": "雨", "mine": "doubtful"}]
    assert (copy.name in caplog.text, list(own_columns("errors.xlsx")["text"])) == (True, ["雪"])
