"""Notebooks 10 and 11 on a text of the user's, with the user's corrections."""

import json
import shutil

import nbformat
import pytest

import sagelib
from tools.run_notebooks import LESSONS, run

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
