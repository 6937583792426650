"""Notebooks 10, 11 and 13 on a text of the user's, with the user's corrections."""

import json
import re
import shutil

import nbformat
import pytest

import sagelib
from tools.run_notebooks import LESSONS, run

pytestmark = pytest.mark.usefixtures("brief_training")

CORRECTIONS = {
    "10": ("mapping", "prose", "saved_finder", {"metaphors": [{"source": "咬住", "target": "冬天", "kind": "part"}]}),
    "11": (
        "ner",
        "histories",
        "saved_recogniser",
        {"entities": [{"start_idx": n, "end_idx": n + 1, "type": "PER"} for n in (0, 5)]},
    ),
}
SENTENCE = "冬天咬住了小城。"


@pytest.mark.parametrize("is_marked", [True, False])
@pytest.mark.parametrize("number", CORRECTIONS)
def test_every_cell_before_the_labels_uses_the_text_and_its_corrections(number, is_marked, tmp_path, request):
    task, ready, fixture, answer = CORRECTIONS[number]
    shutil.copytree(request.getfixturevalue(fixture), tmp_path / ready)
    (tmp_path / "我的.txt").write_text(f"\u3000\u3000{SENTENCE}\r\n", "gb18030")
    answer = answer if is_marked else dict.fromkeys(answer, ())
    (tmp_path / f"corrections-{task}.jsonl").write_text(json.dumps({"text": SENTENCE} | answer), "utf-8")
    notebook = nbformat.read(next(path for path in LESSONS if path.name.startswith(number)), 4)
    last = next(n for n, cell in enumerate(notebook.cells) if "we need labels" in cell.source)
    notebook.cells = notebook.cells[:last]
    (top,) = (cell for cell in notebook.cells if "sample_file(" in cell.source)
    top.source = top.source.replace("FILE = sample_file(", "FILE = '我的.txt'  # (")
    nbformat.write(notebook, tmp_path / "mine.ipynb")

    outputs = [output for cell in run(tmp_path / "mine.ipynb", tmp_path).cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    shown = "".join(output.get("text") or output.data.get("text/html", "") for output in outputs)
    assert "<span data-corrected" in shown
    if number == "10":
        assert ("冬天 ← 咬住: part" in shown) == is_marked
    else:
        assert f"with {int(is_marked)} edges" in shown
        (entities,) = sagelib.read(tmp_path / "runs" / "chapter.ann", "ner")["entities"]
        assert [entity.entity for entity in entities] == ["冬天", "小城"] * is_marked


@pytest.mark.parametrize("threshold", [-9, 99])
def test_notebook_13_runs_on_a_folder_of_very_few_works_and_uses_what_was_read(threshold, saved_finder, tmp_path):
    model = sagelib.load(saved_finder)
    model.threshold = threshold
    model.save(tmp_path / "prose")
    works = {"甲/一": f"{SENTENCE}月亮出来了。", "甲/二": "时间不早了。", "乙/一": "天亮了，我的心也亮了。"}
    for name, text in works.items():
        (file := tmp_path / "essays" / f"{name}.txt").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    right = {"text": "天亮了，我的心也亮了。", "metaphors": [{"source": "也亮", "target": "我的心", "domain": "light"}]}
    (tmp_path / "corrections-mapping.jsonl").write_text(json.dumps(right), "utf-8")
    (path,) = (path for path in LESSONS if path.name.startswith("13"))
    mine = path.read_text("utf-8").replace("FOLDER = None", "FOLDER = 'essays'").replace("READ = 0", "READ = 4")
    (tmp_path / "mine.ipynb").write_text(mine, "utf-8")

    cells = run(tmp_path / "mine.ipynb", tmp_path).cells
    assert [output.text for cell in cells for output in cell.get("outputs", []) if output.get("name") == "stderr"] == []
    (table,) = (cell.outputs[-1].data["text/plain"] for cell in cells if "READ = 4" in cell.source)
    assert re.search(r"乙 .* 1 +909.1 +909.1 +909.1", table)  # one metaphor in 11 characters, all of which were read
