"""The assignments: their hand-outs, and the gradebook for right, wrong, blank and broken submissions."""

import re

import nbformat
import pandas as pd
import pytest

from sagelib.errors import UserError

pytest.importorskip("nbgrader", reason="needs nbgrader; `python workbook.py test --full` installs it")

from tools import grade

if not grade.SOURCES:
    pytest.skip("needs the folder assignments, which a packed copy lacks", allow_module_level=True)

pytestmark = pytest.mark.filterwarnings("ignore:Object of type", "ignore:Cell is missing an id")

MISTAKES = {  # one in each function. Each passes the visible test
    "week1": {
        "counts[labels.index(true), labels.index(found)]": "counts[labels.index(found), labels.index(true)]",
        "(f1 * true)": "(f1 * predicted)",
        "a.count(label) * b.count(label)": "(a.count(label) + b.count(label)) ** 2 / 4",
    },
    "week2": {
        "len(ancestors(a) ^ ancestors(b))": "abs(a - b)",
        'if true[1] != "punct"])': 'if found[1] != "punct"])',
        "np.sqrt(np.outer(degree, degree))": "degree[:, None]",
    },
    "week3": {
        "np.abs(gaps).sum()": "abs(gaps.sum())",
        "min(1, 2 * tail / 2 ** (only_a + only_b))": "2 * tail / 2 ** (only_a + only_b)",
        "np.mean(np.abs(means) >= abs(differences.mean()) - 1e-9)": "2 * np.mean(means >= differences.mean() - 1e-9)",
    },
    "week4": {  # one vector for the whole batch, and no syntax
        "graphs.sentences.pad(x).amax(1)": "E.mean(0)[:64].expand(len(sentences.lengths), -1)",
        "self.semantic(E, sentences), x_syn": "x_syn, x_syn",
    },
}


def submission(week, changes=None, blank=False):
    """The hand-out, with the source's answers written in."""
    notebook = nbformat.reads(grade.hand_out(week).decode(), 4)
    for cell, source in zip(notebook.cells, nbformat.read(grade.SOURCES[week], 4).cells, strict=True):
        if not blank and cell.metadata.get("nbgrader", {}).get("solution"):
            cell.source = source.source
    for old, new in (changes or {}).items():
        (cell,) = (cell for cell in notebook.cells if old in cell.source)
        cell.source = cell.source.replace(old, new)
    return notebook


def gradebook(week, folder, notebooks, **options):
    for name, notebook in notebooks.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, folder / name)
    return pd.read_excel(grade.grade(week, folder, **options), index_col="submission", engine="openpyxl")


@pytest.mark.parametrize("week", MISTAKES)
def test_right_gets_every_point_and_wrong_and_blank_get_none(week, tmp_path):
    notebooks = {"right.ipynb": submission(week), "wrong.ipynb": submission(week, MISTAKES[week])}
    table = gradebook(week, tmp_path / "in", notebooks | {"blank.ipynb": submission(week, blank=True)})
    assert set(table.pop("status")) == {"marked"}
    *most, tests, report = (int(re.search(r"of (\d+)", name)[1]) for name in table)
    assert (sum(most), tests + report) == (tests, 100)
    assert table.astype(object).fillna("to mark").T.to_dict("list") == {
        "blank.ipynb": [0] * (len(most) + 1) + ["to mark"],
        "right.ipynb": [*most, tests, "to mark"],
        "wrong.ipynb": [0] * (len(most) + 1) + ["to mark"],
    }


@pytest.mark.parametrize("week", MISTAKES)
def test_a_source_is_committed_as_run_with_no_error(week):
    cells = [cell for cell in nbformat.read(grade.SOURCES[week], 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert not [x for cell in cells for x in cell.outputs if x.output_type == "error" or x.get("name") == "stderr"]


def test_a_hand_out_holds_no_solution_and_replaces_no_work(tmp_path):
    grade.assign(tmp_path)
    assert list(grade.SOURCES) == list(MISTAKES)
    for week, path in grade.SOURCES.items():
        source, handed = (
            "\n".join(cell.source for cell in nbformat.read(file, 4).cells) for file in (path, tmp_path / path.name)
        )
        secrets = re.findall(r"(?s)### BEGIN (?:SOLUTION|HIDDEN TESTS)\n(.+?)### END", source)
        assert len(secrets) >= 6
        assert not [secret for secret in secrets if secret.strip().splitlines()[-1] in handed]
        assert not [line for line in MISTAKES[week] if line in handed]
        assert not [cell for cell in nbformat.read(tmp_path / path.name, 4).cells if cell.get("outputs")]
        assert "| criterion | points |" in handed
    (tmp_path / "week2.ipynb").write_text("my work", "utf-8")
    with pytest.raises(UserError, match=r"week2\.ipynb exists"):
        grade.assign(tmp_path)


def test_no_submission_stops_the_others_or_gains_by_changing_the_tests(tmp_path):
    week, line = "week2", "len(ancestors(a) ^ ancestors(b))"
    stubborn = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass"
    changed = submission(week, MISTAKES[week])
    tests = [cell for cell in changed.cells if cell.source.startswith("assert")]
    tests[0].source, tests[1].metadata.tags = "pass", ["skip-execution"]
    changed.cells.remove(tests[2])
    copied = submission(week, {line: f"__import__('warnings').warn('a warning') or {line}"})
    copied.cells += [nbformat.v4.new_code_cell(c.source, metadata=c.metadata) for c in copied.cells[3:5]]
    crashes, ignores = submission(week), submission(week)
    crashes.cells.append(nbformat.v4.new_code_cell("import os; os._exit(1)"))
    ignores.cells.insert(0, nbformat.v4.new_code_cell(stubborn))
    notebooks = {
        "changed.ipynb": changed,
        "crashes.ipynb": crashes,
        "endless.ipynb": submission(week, {line: "sum(1 for _ in iter(int, 1))"}),
        "ignores.ipynb": ignores,
        "other.ipynb": submission("week1"),
        "张 三[2]/作业 (1).ipynb": copied,
        "张 三[2]/.ipynb_checkpoints/作业.ipynb": changed,
    }
    (folder := tmp_path / "作业").mkdir()
    (folder / "=李四.zip").touch()
    (folder / "cut.ipynb").write_text('{"cells": [', "utf-8")
    table = gradebook(week, folder, notebooks, seconds=8)
    expected = {
        "=李四.zip": ("not marked: it is not a notebook", -1),
        "changed.ipynb": ("marked", 0),
        "crashes.ipynb": ("not marked: its kernel died", -1),
        "cut.ipynb": ("not marked: the file is damaged", -1),
        "endless.ipynb": ("marked; cells stopped after 8 s: 1", 40),
        "ignores.ipynb": ("not marked: its kernel died or could not be interrupted", -1),
        "other.ipynb": ("not marked: it is not a copy of this week's hand-out", -1),
        "张 三[2]/作业 (1).ipynb": ("marked", 60),
    }
    found = zip(table.index, table["status"], table["tests (of 60)"].fillna(-1), strict=True)
    assert {name: (status[: len(expected[name][0])], points) for name, status, points in found} == expected
    assert (tmp_path / "作业-marked" / "张 三[2]" / "作业 (1).ipynb").is_file()


def test_a_wrong_week_or_folder_is_named(tmp_path):
    with pytest.raises(UserError, match="holds submissions"):
        grade.grade("week1", tmp_path)
    (tmp_path / "a.ipynb").touch()
    with pytest.raises(UserError, match="choose from week1, week2"):
        grade.grade("5", tmp_path)
