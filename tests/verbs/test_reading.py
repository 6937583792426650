"""`sagelib.read` and `sagelib.search`."""

import pandas as pd
import pytest

import sagelib
from sagelib.errors import UserError


@pytest.fixture
def folder(tmp_path):
    files = {"10.txt": "雨停了。", "2.md": "天亮了。风来了。", "鲁迅/秋夜.csv": "句子,file\n夜深了。,mine"}
    for name, content in (files | {".hidden.txt": "不", "~$2.docx": "不", "cover.png": "不"}).items():
        (path := tmp_path / "essays" / name).parent.mkdir(exist_ok=True)
        path.write_text(content, "utf-8")
    return tmp_path / "essays"


@pytest.mark.parametrize("task", [None, "metaphor", "ner", "mapping"])
def test_each_row_of_a_folder_or_a_list_knows_its_file(task, folder, caplog):
    rows = sagelib.read(folder, task)
    assert list(zip(rows["file"], rows["text"], strict=True)) == [
        ("2.md", "天亮了。"),
        ("2.md", "风来了。"),
        ("10.txt", "雨停了。"),
        ("鲁迅/秋夜.csv", "夜深了。"),
    ]
    assert (rows["file (2)"][3], "(1: 'cover.png')" in caplog.text) == ("mine", True)
    assert list(sagelib.read([folder / "10.txt", str(folder / "2.md")], task)["file"]) == ["10.txt", "2.md", "2.md"]


def test_files_of_one_name_are_told_apart_and_a_file_named_for_a_split_gives_it(tmp_path):
    files = [tmp_path / name for name in ("a/train.csv", "b/train.csv", "b/Test.csv")]
    for file, text in zip(files, "天地人", strict=True):
        file.parent.mkdir(exist_ok=True)
        file.write_text(f"text,label\n{text},noun", "utf-8")
    rows = sagelib.read(files, "metaphor")
    assert (rows["file"].nunique(), list(rows["split"])) == (3, ["train", "train", "test"])


def test_with_no_task_labels_stay_as_they_were_typed(tmp_path):
    (path := tmp_path / "a.csv").write_text("句子,类别,split\n天亮了。风来了。,散文,fold 1", "utf-8")
    assert sagelib.read(path).to_dict("records") == [{"text": "天亮了。风来了。", "类别": "散文", "split": "fold 1"}]
    cut = sagelib.read(path, sentences=True)
    assert (list(cut["类别"]), list(cut["paragraph_类别"])) == ([None] * 2, ["散文"] * 2)


@pytest.mark.parametrize("task", ["metaphor", "ner", "mapping"])
def test_a_data_frame_is_read_as_its_file_would_be(task):
    rows = sagelib.read("sample", task, parser="spacy" if task == "metaphor" else None)
    assert sagelib.read(rows, task).equals(rows)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["sample", "names"], {}, "no task 'names'"),
        (["sample"], {"colum": "a"}, "no option 'colum'"),
        ([[]], {}, "is empty"),
        (["sample"], {"corrections": "a.jsonl"}, "belong to a task"),
        (["ccl2018", "ner"], {}, "for the task metaphor, and not for ner"),
        ([pd.DataFrame({"words": ["天"]})], {}, "has no text"),
    ],
)
def test_a_mistake_is_named(arguments, options, message):
    with pytest.raises(UserError, match=message):
        sagelib.read(*arguments, **options)


@pytest.mark.full("shiji")
def test_a_range_of_chapters():
    numbers = sagelib.read("shiji:5.2,5.9-5.11")["chapter"].str.split().str[0]
    assert list(numbers.unique()) == ["5.2", "5.9", "5.10", "5.11"]
    with pytest.raises(UserError, match="backwards"):
        sagelib.read("shiji:5.11-5.9")


def test_trees_and_rows_are_searched_alike():
    rows = sagelib.read("sample", parser="spacy")
    assert list(sagelib.search(rows, "A 像 B")["B"]) == list(sagelib.search(list(rows["tree"]), "A 像 B")["B"]) != []


def test_a_tree_in_json_is_a_tree_with_no_task_too(tmp_path):
    treebank = sagelib.read("sample", "syntax")[:3]
    sagelib.write(treebank, tmp_path / "trees.jsonl")
    assert list(sagelib.read(tmp_path / "trees.jsonl")["tree"]) == list(treebank["tree"])


@pytest.mark.full("ud-gsdsimp")
def test_a_treebank_brings_its_own_trees_with_no_task():
    assert list(sagelib.read("ud-gsdsimp:dev")["tree"]) == list(sagelib.read("ud-gsdsimp:dev", "syntax")["tree"])


@pytest.mark.parametrize("name", ["essays", "shiji"])
def test_a_users_folder_wins_over_a_corpus_with_a_common_name(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).mkdir()
    (tmp_path / name / "a.txt").write_text("天亮了。", "utf-8")
    assert list(sagelib.read(name)["text"]) == ["天亮了。"]
    with pytest.raises(UserError, match=f"sagelib fetch {name}"):
        sagelib.read(f"{name}:")
