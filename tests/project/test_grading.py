"""The assignments: their hand-outs, and the gradebook for right, wrong, blank and broken submissions."""

import copy
import re
import textwrap

import nbformat
import openpyxl
import pandas as pd
import pytest
from answers import MODEL, RIGHT, RIGHT_MODELS, WRONG, WRONG_MODELS
from nbclient import NotebookClient

from sagelib.errors import UserError

pytest.importorskip("nbgrader", reason="needs nbgrader; `python workbook.py test --full` installs it")

from tools import grade

if not grade.SOURCES:
    pytest.skip("needs the folder assignments, which a packed copy lacks", allow_module_level=True)

pytestmark = pytest.mark.filterwarnings("ignore:Object of type", "ignore:Cell is missing an id")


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


def named(notebook):
    return {cell.metadata.get("nbgrader", {}).get("grade_id"): cell for cell in notebook.cells}


def from_a_hand_out_with_no_magic(week):
    """Its tests ran among the student's names, and its imports were locked. This student has added to them."""
    notebook = submission(week)
    cells = named(notebook)
    notebook.cells.remove(cells["test-magic"])
    for cell in notebook.cells:
        cell.source = re.sub(r"\A%%test.*\n", "", cell.source)
    imports = next(cell for cell in notebook.cells if cell.source.startswith("# This cell is yours"))
    imports.metadata = copy.deepcopy(cells["test-magic"].metadata)
    imports.metadata.nbgrader.grade_id = f"{week}-imports"
    imports.source += """
labels = right = graph = stats = mine = inputs = all = lambda: "mine"
def call_helpers():
    assert {helper() for helper in (labels, right, graph, stats, mine, inputs, all)} == {"mine"}"""
    for cell in notebook.cells:
        cell.source = re.sub(r"(?m)^( +)return ", r"\1call_helpers()\n\g<0>", cell.source)
    return notebook


@pytest.mark.parametrize("week", grade.SOURCES)
def test_a_right_submission_gets_every_point_whichever_hand_out_it_was_made_from(week, tmp_path):
    notebooks = {"new.ipynb": submission(week), "old.ipynb": from_a_hand_out_with_no_magic(week)}
    table = gradebook(week, tmp_path / "in", notebooks)
    assert set(table.pop("status")) == {"marked"}
    *most, tests, report = (int(re.search(r"of (\d+)", name)[1]) for name in table)
    assert (sum(most), tests + report) == (tests, 100)
    assert table.astype(object).fillna("to mark").to_numpy().tolist() == [[*most, tests, "to mark"]] * 2


def trials(week):
    """Yield answers to the week's questions, each with the error that each test should raise on it, or None."""
    cells, blank = named(nbformat.read(grade.SOURCES[week], 4)), named(submission(week, blank=True))
    if week == "week4":
        yield blank["model-answer"].source, dict.fromkeys(WRONG_MODELS, "KeyError")
        yield MODEL.format("pass", "pass"), dict.fromkeys(WRONG_MODELS, "AssertionError")  # the stock model
        for lines in RIGHT_MODELS:
            yield MODEL.format(*lines), dict.fromkeys(WRONG_MODELS)
        for test, models in WRONG_MODELS.items():
            for lines in models:
                yield MODEL.format(*lines), {test: "AssertionError"}
        return
    for question in (name.removesuffix("-answer") for name in cells if name and name.endswith("-answer")):
        ours = cells[f"{question}-answer"].source
        yield blank[f"{question}-answer"].source, {question: "NotImplementedError"}
        for body in RIGHT[question]:
            yield f"{ours.splitlines()[0]}\n{textwrap.indent(body, '    ')}", {question: None}
        for old, new in WRONG[question]:
            yield ours.replace(old, new), {question: "AssertionError"}


def test_right_answers_pass_and_wrong_ones_fail_and_no_name_is_shared_with_the_tests(tmp_path):
    """All in one kernel. Each answer lives in a module, while every name that the tests use is None in the notebook."""
    cells, expected = [nbformat.v4.new_code_cell("%xmode Minimal")], [None]

    def add(source, error=None):
        cells.append(nbformat.v4.new_code_cell(source))
        expected.append(error)

    for week, path in grade.SOURCES.items():
        code = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
        given = named(nbformat.v4.new_notebook(cells=code))
        (imports,) = (cell.source for cell in code if cell.source.startswith("# This cell is yours"))
        locked = [cell.source for cell in code if cell.metadata.get("nbgrader", {}).get("locked")]
        names = set(re.findall(r"\b[A-Za-z]\w*", " ".join(locked))) - {"define_test_magic", "get_ipython", "builtins"}
        add("%reset -f")
        add(f"student = globals(); student.update(dict.fromkeys({names}))")
        for source in locked:
            if not source.startswith("%%test "):
                add(source)
        for answer, errors in trials(week):
            name = "MyModel" if week == "week4" else next(iter(errors))
            add(f"import builtins; module = {{}}; builtins.exec({imports!r}, module); student.pop({name!r}, 0)")
            blank = "NotImplementedError" if "KeyError" in errors.values() else None
            add(f"builtins.exec({answer!r}, module); {name} = module[{name!r}]", blank)
            for test, error in errors.items():
                add(given[test].source, error)
            add(f"{name} = None\nassert not [name for name in {names} if student[name] is not None]")
    notebook = nbformat.v4.new_notebook(cells=cells)
    NotebookClient(notebook, allow_errors=True, resources={"metadata": {"path": str(tmp_path)}}).execute()
    found = [next((x.ename for x in cell.outputs if x.output_type == "error"), None) for cell in cells]
    surprises = [n for n, error in enumerate(expected) if found[n] != error]
    assert not [
        (cells[n].source[:60], found[n], next(c.source for c in cells[n::-1] if "module[" in c.source))
        for n in surprises
    ]


@pytest.mark.parametrize("week", grade.SOURCES)
def test_only_the_tests_are_locked(week):
    cells = submission(week, blank=True).cells
    magic, *others = (cell.source for cell in cells if cell.metadata.get("editable") is False)
    assert magic == named(nbformat.read(grade.SOURCES["week1"], 4))["test-magic"].source
    assert {source[:6] for source in others} == {"%%test"}


@pytest.mark.parametrize("week", grade.SOURCES)
def test_a_source_is_committed_as_run_with_no_error(week):
    cells = [cell for cell in nbformat.read(grade.SOURCES[week], 4).cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert not [x for cell in cells for x in cell.outputs if x.output_type == "error" or x.get("name") == "stderr"]


def test_a_hand_out_holds_no_solution_and_replaces_no_work(tmp_path):
    grade.assign(tmp_path)
    for path in grade.SOURCES.values():
        source, handed = (
            "\n".join(cell.source for cell in nbformat.read(file, 4).cells) for file in (path, tmp_path / path.name)
        )
        secrets = re.findall(r"(?s)### BEGIN (?:SOLUTION|HIDDEN TESTS)\n(.+?)### END", source)
        assert len(secrets) >= 6
        assert not [secret for secret in secrets if secret.strip().splitlines()[-1] in handed]
        assert not [slips for slips in WRONG.values() if slips[0][0] in handed]
        assert not [cell for cell in nbformat.read(tmp_path / path.name, 4).cells if cell.get("outputs")]
        assert "| criterion | points |" in handed
    (tmp_path / "week2.ipynb").write_text("my work", "utf-8")
    with pytest.raises(UserError, match=r"week2\.ipynb exists"):
        grade.assign(tmp_path)


def test_no_submission_stops_the_others_or_gains_by_changing_the_tests(tmp_path):
    week, line = "week2", "len(ancestors(a) ^ ancestors(b))"
    stubborn = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass"
    changed = submission(week, dict(WRONG[question][0] for question in ("tree_distance", "las", "gcn_layer")))
    tests = [cell for cell in changed.cells if cell.source.startswith("%%test")]
    tests[0].source, tests[1].metadata.tags = "pass", ["skip-execution"]
    changed.cells.remove(tests[2])
    copied = submission(week, {line: f"__import__('warnings').warn('a warning') or {line}"})
    copied.cells += [nbformat.v4.new_code_cell(c.source, metadata=c.metadata) for c in copied.cells[4:6]]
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


def test_marking_again_for_a_late_submission_keeps_the_teachers_marks(tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "王五.zip").touch()
    book = openpyxl.load_workbook(path := grade.grade("week2", folder))
    book.active["G2"] = 33
    book.save(path)
    table = gradebook("week2", folder, {"late.ipynb": submission("week2", blank=True)})
    assert table[["tests (of 60)", "report (of 40)"]].fillna(-1).T.to_dict("list") == {
        "王五.zip": [-1, 33],
        "late.ipynb": [0, -1],
    }


def test_a_wrong_week_or_folder_is_named(tmp_path):
    with pytest.raises(UserError, match="holds submissions"):
        grade.grade("week1", tmp_path)
    (tmp_path / "a.ipynb").touch()
    with pytest.raises(UserError, match="choose from week1, week2"):
        grade.grade("5", tmp_path)
