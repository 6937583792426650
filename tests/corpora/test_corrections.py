"""Corrected labels and spans: their files, and the way from those to every result."""

import json
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import sagelib
from sagelib import Tree
from sagelib.cli import main
from sagelib.errors import UserError
from sagelib.export import own_columns, write_table
from sagelib.metaphor import corpus as metaphor
from sagelib.metaphor.review import corrected_scores
from sagelib.ner import corpus as ner
from sagelib.ner.entities import Entity
from sagelib.notes import Note, Notes
from sagelib.syntax.edits import EditedTrees


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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


RIGHT = {  # a sentence, and its correction as a file has it
    "ner": ("廉頗為趙將。", {"entities": [{"start_idx": 2, "end_idx": 4, "type": "名", "entity": "為趙將"}]}),
    "mapping": ("风啃着耳朵。", {"metaphors": [{"source": "着耳", "target": "风", "kind": "part"}]}),
    "metaphor": ("风啃着耳朵。", {"label": "noun"}),
}


def corrections_for(task, before="", after=""):
    text, answer = RIGHT[task]
    Path("right.jsonl").write_text(json.dumps({"text": text} | answer), "utf-8")
    Path("mine.jsonl").write_text(
        "".join(json.dumps({"text": x}) + "\n" for x in (before + text + after, "天黑了。")), "utf-8"
    )
    return ["mine.jsonl", "--corrections", "right.jsonl"]


@pytest.mark.parametrize("task", RIGHT)
def test_predict_gives_a_corrected_sentence_its_correction_and_says_so(task, request, capsys):
    if task == "metaphor":  # with no syntax, since these sentences have no stored trees
        sagelib.train(task, "sample", out=(model := "model"), syntax=False, epochs=1)
    else:
        model = str(request.getfixturevalue("saved_recogniser" if task == "ner" else "saved_finder"))
    assert main(["predict", model, *corrections_for(task, "\u3000 ", " "), "--scores"]) == 0
    first, second = map(json.loads, capsys.readouterr().out.splitlines())
    assert (
        first["predicted"]
        == {
            "ner": [{"start_idx": 4, "end_idx": 6, "type": "名", "entity": "為趙將", "score": None}],
            "mapping": [
                {
                    "source": {"start_idx": 4, "end_idx": 5, "text": "着耳"},
                    "target": {"start_idx": 2, "end_idx": 2, "text": "风"},
                    "kind": "part",
                }
            ],
            "metaphor": "noun",
        }[task]
    )
    assert (first["corrected"], second.pop("corrected")) == (True, False)
    assert main(["predict", model, "mine.jsonl", "--scores"]) == 0
    assert json.loads(capsys.readouterr().out.splitlines()[1]) == second


@pytest.mark.parametrize(
    ("output", "credit"),
    [
        ("a.html", "<span data-corrected"),
        ("a.xml", '<s resp="#corrector">'),
        ("a.ann", "A person corrected"),
        ("a.csv", "True"),
    ],
)
def test_every_export_has_the_correction_and_credits_it(output, credit, saved_recogniser, caplog):
    rows = ["--rows", "mentions"] if output == "a.csv" else []
    assert main(["predict", str(saved_recogniser), *corrections_for("ner"), "--output", output, *rows]) == 0
    assert Path(output).read_text("utf-8").count(credit) == 1
    if output != "a.html":
        assert ner.read(output)["entities"][0] == [Entity(2, 4, "名", "為趙將")]
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_a_correction_counts_however_the_text_is_cut_and_may_be_a_table(saved_recogniser):
    model, text = sagelib.load(saved_recogniser), RIGHT["ner"][0]
    corrections_for("ner")
    paragraph = model.predict(f"李牧守邊。{text}", corrections="right.jsonl")
    assert paragraph["predicted"][0] == [*model.predict("李牧守邊。")["predicted"][0], Entity(7, 9, "名", "為趙將")]
    ner.corrections().replace(paragraph["text"][0], paragraph["predicted"][0], None)
    sagelib.write(paragraph, "sheet.xlsx", rows="mentions")
    for corrections in (ner.corrections(), "sheet.xlsx"):
        assert model.predict(text, corrections=corrections)["predicted"][0] == [Entity(2, 4, "名", "為趙將")]
    with pytest.raises(UserError, match="is a table"):
        ner.corrections("sheet.csv").replace(text, [], None)


def test_a_users_own_column_named_corrected_stays_theirs(saved_recogniser):
    corrections_for("ner")
    Path("own.csv").write_text(f"text,corrected\n{RIGHT['ner'][0]},no\n天黑了。,yes\n", "utf-8")
    model, rows = sagelib.load(saved_recogniser), sagelib.read("own.csv")
    sagelib.write(model.predict(rows), "plain.html")
    assert "<span data-corrected" not in Path("plain.html").read_text("utf-8")
    sagelib.write(model.predict(rows, corrections="right.jsonl"), "out.csv")
    table = own_columns("out.csv")
    assert (list(table["corrected"]), list(table["corrected (2)"])) == (["no", "yes"], ["True", "False"])


def test_corrections_that_are_missing_or_of_another_task_are_refused(saved_recogniser, capsys):
    for name, message in {"right.jsonl": "no correction for the task ner", "absent.jsonl": "needs a file"}.items():
        assert main(["predict", str(saved_recogniser), *corrections_for("mapping")[:2], name]) == 1
        assert message in capsys.readouterr().err


@pytest.mark.parametrize(("stored", "asked"), [("{}", "\u3000\u3000{} "), (" \u3000{}\n", "{}"), ("\t{}", "  {}\xa0")])
def test_a_sentence_is_the_same_whatever_spaces_stand_around_it(stored, asked):
    def entity(text):
        return [Entity.at(text, text.index("风"), text.index("风"), "PER")]

    def tree(text, heads=(0, 1)):
        return Tree(text, ("风", "来"), heads, ("dep", "dep"), scheme="spacy", edited=True)

    stored, asked = stored.format("风来"), asked.format("风来")
    files = [
        (ner.corrections(), entity, lambda text: [Entity.at(text, text.index("来"), text.index("来"), "LOC")]),
        (Notes(), lambda _: Note("a", "b"), lambda _: Note("c", "d")),
        (EditedTrees().file("spacy"), tree, lambda text: tree(text, (2, 0))),
    ]
    for file, first, second in files:
        file.replace(stored, first(stored), None)
        assert (file.load()[asked], "风 来" in file.load()) == (first(asked), False)
        assert file.replace(asked, second(asked), first(asked)) == second(asked)
        assert file.load() == {stored: second(stored)}
        file.replace(asked, None, second(asked))
        assert file.load() == {}


def test_a_file_with_one_sentence_in_two_spacings_keeps_both():
    notes = {"风": {"category": "", "note": "a"}, " 风": {"category": "", "note": "b"}}
    Path("notes.json").write_text(json.dumps({"format_version": 1, "notes": notes}), "utf-8")
    Notes().save("风", Note("", "c"))
    assert Notes().load() == {"风": Note("", "c"), " 风": Note("", "b")}
