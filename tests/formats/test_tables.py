"""A user's own table, in and out again."""

import csv
import datetime
import json
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from folders import TESTS
from hypothesis import given
from hypothesis import strategies as st

from sagelib.cli import main
from sagelib.errors import UserError
from sagelib.export import beside, own_columns, write_table
from sagelib.metaphor import PROBABILITIES, detector
from sagelib.metaphor.corpus import read
from sagelib.metaphor.detector import Detector
from sagelib.metaphor.presets import preset
from sagelib.metaphor.train import train
from sagelib.ner import corpus as ner
from sagelib.ner import presets as ner_presets
from sagelib.ner import train as ner_train
from sagelib.storage import files

WIND, RIVER, FATHER = "寒风啃着他的耳朵。", "时间是一条不回头的河。", "他长得像他的父亲。"


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def cells(path):
    if path.suffix == ".csv":
        assert path.read_bytes().startswith(b"\xef\xbb\xbf")  # without it, Excel reads the file as GBK
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file))
    return [list(row) for row in openpyxl.load_workbook(path).active.values]


@pytest.fixture(params=["csv", "tsv", "xlsx", "jsonl"])
def table(request, tmp_path):
    """Saves some rows, the header first, in each format in turn."""

    def save(header, *rows):
        path = tmp_path / f"mine.{request.param}"
        if request.param == "xlsx":
            return workbook(path, Sheet1=[header, *rows])
        if request.param == "jsonl":
            lines = [json.dumps(dict(zip(header, row, strict=True))) for row in rows]
        else:
            lines = [{"csv": ",", "tsv": "\t"}[request.param].join(row) for row in (header, *rows)]
        path.write_bytes("\r\n".join(lines).encode("gbk"))
        return path

    return save


def test_two_text_columns_are_listed_with_the_option_that_settles_it(table):
    path = table(["Text", "句子", "LABEL"], ["gloss", WIND, "動詞隱喻"])
    with pytest.raises(UserError, match=r"'Text' and '句子' both give the text; choose one with --text-column"):
        read(path)
    assert read(path, text_column="句子").to_dict("records") == [{"text": WIND, "label": "verb", "Text": "gloss"}]


def test_columns_of_other_names_are_listed_and_can_be_chosen(table):
    path = table(["例句", "判断", "出处"], [WIND, "1", "日记"])
    with pytest.raises(UserError, match=r"'例句', '判断', '出处'.*--text-column"):
        read(path)
    with pytest.raises(UserError, match=r"'判断', '出处'.*--label-column"):
        train(read(path, text_column="例句"), preset("quick"))
    with pytest.raises(UserError, match="no column named '判定'"):
        read(path, text_column="例句", label_column="判定")
    assert read(path, text_column="例句", label_column="判断", labels="1=verb")["label"].item() == "verb"


def test_a_sentence_over_the_limit_is_refused_with_its_row(table):
    with pytest.raises(UserError, match=r"(row 3|line 2): .* (200,000|32,767) characters, and the limit is 510"):
        read(table(["text"], [WIND], ["长" * 200_000]))


def test_a_file_over_the_limit_is_refused_unread(table, monkeypatch):
    path = table(["text"], [WIND])
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    monkeypatch.setattr("pathlib.Path.read_bytes", lambda _: pytest.fail("it was read"))
    with pytest.raises(UserError, match="the limit is"):
        read(path)


def test_a_workbook_is_measured_unpacked(tmp_path, monkeypatch):
    path = workbook(tmp_path / "a.xlsx", Sheet1=[["text"], *[[WIND]] * 3000])
    monkeypatch.setattr(files, "MAX_BYTES", 2 * path.stat().st_size)
    with pytest.raises(UserError, match="once unpacked"):
        read(path)


def test_the_sheet_with_sentences_is_found_and_two_need_a_choice(tmp_path):
    sheets = {"说明": [["about"]], "甲": [["A title"], [], ["句子"], [WIND]]}
    assert list(read(workbook(tmp_path / "a.xlsx", **sheets))["text"]) == [WIND]
    path = workbook(tmp_path / "b.xlsx", **sheets, 乙=[["text"], [RIVER]])
    with pytest.raises(UserError, match=r"'甲', '乙'; choose one with --sheet"):
        read(path)
    assert list(read(path, sheet="乙")["text"]) == [RIVER]


def test_a_sentence_that_was_taken_for_a_formula_is_read_as_typed(tmp_path, caplog):
    assert list(read(workbook(tmp_path / "a.xlsx", Sheet1=[["text"], ["=人生如梦"], [2024]]))["text"]) == [
        "=人生如梦",
        "2024",
    ]
    assert "A2" in caplog.text


def test_a_workbooks_xml_cannot_bring_in_another_file(tmp_path):
    (tmp_path / "secret.txt").write_text("secret", "utf-8")
    entity = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "secret.txt").as_uri()}">]>'.encode()
    clean = zipfile.ZipFile(workbook(tmp_path / "clean.xlsx", Sheet1=[["text"], ["HERE"]]))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as archive:
        for name in clean.namelist():
            part = clean.read(name)
            archive.writestr(name, entity + part.replace(b"HERE", b"&e;") if b"HERE" in part else part)
    with pytest.raises(UserError, match="cannot be read as a workbook"):
        read(tmp_path / "a.xlsx")


@pytest.mark.parametrize("ending", ["xlsx", "csv"])
def test_predictions_stand_beside_the_users_own_columns(table, saved, tmp_path, ending):
    rows = [["007", RIVER, "名词隐喻", "mine"], ["002", WIND, "1", "too"], ["007", RIVER, "noun", "again"]]
    source, output = table(["编号", "句子", "标签", "predicted"], *rows), tmp_path / f"out.{ending}"
    assert main(["predict", str(saved), str(source), "--output", str(output)]) == 0
    header, *written = cells(output)
    assert header == ["编号", "句子", "标签", "predicted", "predicted (2)", *PROBABILITIES]
    assert [row[:4] for row in written] == rows
    expected = Detector.load(saved).predict([RIVER, WIND, RIVER])
    assert [row[4] for row in written] == list(expected["predicted"])
    assert [float(row[5]) for row in written] == pytest.approx(list(expected["p_literal"]))


def test_numbers_and_dates_keep_their_types(tmp_path):
    rows = [["text", "page", "date"], [WIND, 12, datetime.datetime(2024, 5, 1)], [RIVER, None, None]]
    write_table(own_columns(workbook(tmp_path / "a.xlsx", Sheet1=rows)), tmp_path / "b.xlsx")
    assert cells(tmp_path / "b.xlsx") == rows


def test_answers_for_some_rows_land_on_those_rows():
    joined = beside(pd.DataFrame({"text": list("abc")}), pd.DataFrame({"predicted": ["x", "y"]}, [2, 0]))
    assert joined.fillna("").to_numpy().tolist() == [["a", "y"], ["b", ""], ["c", "x"]]


def test_no_text_becomes_a_formula(tmp_path):
    texts = pd.DataFrame({"=header": ["=1+1", "+好", "-好", "@好", "＝好", "#N/A", "-3.5"]})
    write_table(texts, tmp_path / "a.xlsx")
    written = [cell for (cell,) in openpyxl.load_workbook(tmp_path / "a.xlsx").active]
    assert [(cell.data_type, cell.value) for cell in written] == [("s", x) for x in ["=header", *texts["=header"]]]
    write_table(texts, tmp_path / "a.csv")
    expected = ["'=header", "'=1+1", "'+好", "'-好", "'@好", "'＝好", "#N/A", "-3.5"]
    assert [text for (text,) in cells(tmp_path / "a.csv")] == expected


@given(st.lists(st.sampled_from([*"风='\"<&\t\n\r\x01 𠮷", "_x000D_", "_x005F_", "x005F_"]), max_size=8))
def test_any_text_comes_back_from_a_workbook(tmp_path_factory, pieces):
    text, path = "".join(pieces) + "好", tmp_path_factory.mktemp("book") / "a.xlsx"
    write_table(pd.DataFrame({"text": [text]}), path)
    assert read(path)["text"].item() == text


def test_a_text_too_long_for_a_cell_is_refused_and_the_old_file_stays(tmp_path):
    write_table(pd.DataFrame({"text": [WIND]}), tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="row 2: a cell holds at most"):
        write_table(pd.DataFrame({"text": ["长" * 40_000]}), tmp_path / "a.xlsx")
    assert cells(tmp_path / "a.xlsx") == [["text"], [WIND]]


@pytest.mark.parametrize("ending", ["xlsx", "csv"])
def test_entities_go_through_a_spreadsheet_whole(tmp_path, ending):
    assert main(["read", "ner", "sample", "--output", str(tmp_path / f"a.{ending}")]) == 0
    assert list(ner.read(tmp_path / f"a.{ending}")["entities"]) == list(ner.read("sample")["entities"])


def test_predictions_for_a_tag_file_have_a_row_for_each_sentence(tmp_path):
    ner_train.train(ner.read("sample"), ner_presets.preset("quick", epochs=1, min_steps=0)).save(tmp_path / "model")
    (tmp_path / "a.txt").write_text("齊 B-PER\n王 I-PER\n\n來 O\n", "utf-8")
    assert main(["predict", *(str(tmp_path / x) for x in ("model", "a.txt")), "--output", str(tmp_path / "a.csv")]) == 0
    assert [row[0] for row in cells(tmp_path / "a.csv")] == ["text", "齊王", "來"]


def test_unlabelled_text_gets_a_warning_from_a_model_that_saw_mostly_metaphors(sample, tmp_path, capsys):
    skewed = sample[(sample["label"] != "literal") | (sample.index % 9 == 0)]
    train(skewed, preset("quick", epochs=1)).save(tmp_path / "model")
    (tmp_path / "a.txt").write_text(FATHER, "utf-8")
    for source, warned in [(tmp_path / "a.txt", True), ("sample:dev", False)]:
        assert main(["predict", str(tmp_path / "model"), str(source)]) == 0
        assert ("expects nine sentences in ten to be metaphors" in capsys.readouterr().err) == warned


def test_a_long_file_is_predicted_in_parts_to_the_same_answers(saved, sample, monkeypatch):
    model = Detector.load(saved, detector.Hardware.choose("cpu", "fp32"))
    whole = model.predict(sample[:50])
    monkeypatch.setattr(detector, "AT_ONCE", 16)
    pd.testing.assert_frame_equal(model.predict(sample[:50]), whole, atol=1e-5)
    monkeypatch.setattr(model, "probabilities", lambda _: pytest.fail("work began before the refusal"))
    with pytest.raises(UserError, match="limit is 510"):
        model.predict([*sample["text"][:50], "长" * 511])


@pytest.mark.parametrize("task", ["metaphor", "ner"])
def test_a_source_is_read_once_and_exported_as_it_was_typed(task, tmp_path, monkeypatch):
    stored, source, reads = TESTS / "format1", tmp_path / "mine.jsonl", []
    entities = '[{"start_idx": "0", "end_idx": 1.0, "type": "PER"}]'
    source.write_text(f'{{"句子": "今天真冷。", "entities": {entities}}}', "utf-8")
    read_bytes = Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: reads.append(path) or read_bytes(path))
    flags = ["--encoder", stored / "metaphor" / "encoder"] if task == "ner" else []
    assert main(list(map(str, ["predict", stored / task, source, "--output", tmp_path / "out.csv", *flags]))) == 0
    assert reads.count(source) == 1
    assert list(own_columns(tmp_path / "out.csv").loc[0, ["句子", "entities"]]) == ["今天真冷。", entities]
