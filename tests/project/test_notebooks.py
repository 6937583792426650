import json
import re
import shutil

import nbformat
import pandas as pd
import pytest

import sagelib
from notebooks.checks import EXERCISES
from sagelib.export import own_columns, write_table
from sagelib.metaphor import LABELS
from sagelib.metaphor.corpus import read
from sagelib.ner import corpus as ner
from sagelib.ner.entities import moved
from sagelib.syntax import parsers
from tools.run_notebooks import LESSONS, SOLUTIONS, WIDGET, for_commit, run

SMALL_RECOGNISER = {"lstm": 32, "epochs": 2, "min_steps": 150, "learning_rate": 0.01}

pytestmark = pytest.mark.usefixtures("brief_training")
each_notebook = pytest.mark.parametrize("path", LESSONS + SOLUTIONS, ids=lambda path: f"{path.parent.name}-{path.stem}")


@pytest.fixture
def tiny_prose(saved_finder):
    return saved_finder


@pytest.fixture
def tiny_histories(tmp_path):
    """The ready model does not fit the tiny encoder. This one learns its types from the sample."""
    rows = ner.read("sample")
    rows["entities"] = [[e._replace(type=e.type.replace("JOB", "OFI")) for e in row] for row in rows["entities"]]
    return sagelib.train("ner", rows, "histories", out=tmp_path / "tiny", **SMALL_RECOGNISER).folder


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def shown(notebook):
    return "\n".join(output.get("data", {}).get("text/plain", "") for output in outputs(notebook))


def printed(notebook, stream):
    return "".join(output.text for output in outputs(notebook) if output.get("name") == stream)


@pytest.mark.parametrize(
    "lesson", [*LESSONS[:-1], pytest.param(LESSONS[-1], marks=pytest.mark.real_kernel)], ids=lambda path: path.stem
)
def test_a_lesson_and_its_solutions_run_on_the_sample_with_no_parser_and_no_warning(lesson, tmp_path, request):
    """In one folder, as a student runs them, so that a model that both need is trained once."""
    if ready := {"10": "prose", "11": "histories", "12": "ud", "13": "prose"}.get(lesson.name[:2]):
        shutil.copytree(request.getfixturevalue(f"tiny_{ready}"), tmp_path / ready)  # a folder of that name wins
    for path in [lesson, *(path for path in SOLUTIONS if path.name == lesson.name)]:
        notebook = run(path, tmp_path)
        assert printed(notebook, "stderr") == ""  # a character that the font lacks would warn
        assert ("Corpus: chisiec" if ready == "histories" else "Corpus: sample") in printed(notebook, "stdout")
        sign = "✓" if path in SOLUTIONS else "○"  # a solution passes each check, and a blank passes none
        verdicts = re.findall(r"^([✓✗○]) (\d\d\.\d)", shown(notebook), re.M)
        assert verdicts == [(sign, number) for number in EXERCISES if number[:2] == path.name[:2]]


@pytest.mark.parametrize("path", [path for path in LESSONS if path.stem != "lab"], ids=lambda path: path.stem)
def test_every_exercise_has_a_solution(path):
    lesson, solutions = (
        "\n".join(cell.source for cell in nbformat.read(file, 4).cells if cell.cell_type == "markdown")
        for file in (path, path.parent / "solutions" / path.name)
    )
    exercises = re.findall(r"^(\d)\. \*\*", lesson.partition("## Exercises")[2], re.M)
    assert exercises == re.findall(r"^## (\d)\. ", solutions, re.M) != []


@pytest.mark.parametrize("path", LESSONS[:-1], ids=lambda path: path.stem)
def test_a_lesson_ends_with_references_and_gives_the_chinese_that_the_glossary_says(path):
    cells = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "markdown"]
    assert cells[-1].startswith("## References")
    assert cells[-1].count("](https://") >= 2
    rows = [line.split(" | ") for line in (path.parent / "glossary.md").read_text("utf-8").splitlines()]
    terms = [row[1] for row in rows if path.name in row[-1]]
    assert terms == [term for term in terms if term in "".join(cells)] != []


def test_the_annotation_study_is_blind_and_lists_what_is_disputed(tmp_path, monkeypatch, capsys, sample):
    cells = [cell.source for cell in nbformat.read(LESSONS[1], 4).cells]
    make, score = (next(source for source in cells if mark in source) for mark in ("LABELLERS =", "disputed ="))
    seen = sample[::7]
    names = {"pd": pd, "read": read, "fire": seen, "nouns": seen, "uses": seen, "fleiss_kappa": len}
    monkeypatch.chdir(tmp_path)
    exec(make, names)
    sheets = {path: own_columns(path) for path in sorted(tmp_path.glob("study/*"))}
    assert len({tuple(sheet["text"]) for sheet in sheets.values()}) == 3
    labels = sample.set_index("text")["label"]
    for number, (path, sheet) in enumerate(sheets.items()):
        assert (list(sheet), sheet["label"].any()) == (["text", "gloss", "label", "note"], False)
        assert sheet["text"].map(labels).value_counts().tolist() == [20] * 3
        sheet["label"] = sheet["text"].map(labels).replace({"noun": "名词隐喻"})
        if number == 2:
            sheet.loc[disputed := sheet.index[sheet["label"] == "verb"][:4], ["label", "note"]] = "literal", "太常见"
        write_table(sheet, path)
    exec(f"{make}\n{score}", names)  # which must keep the filled sheets
    said, listed = capsys.readouterr().out, own_columns("study/to-adjudicate.xlsx")
    assert "A and B agree on 100%" in said
    assert "B and C agree on 93%, and Cohen's kappa is 0.90" in said
    assert (set(listed["text"]), set(listed["C's note"])) == (set(sheet["text"][disputed]), {"太常见"})


def run_08(table, folder, entities, **columns):
    """Returns its export, and what its cells show."""
    write_table(table, folder / "我的.csv")
    (path,) = (path for path in LESSONS if path.name.startswith("08"))
    mine = (
        path.read_text("utf-8")
        .replace('"FILE = None', "\"FILE = '我的.csv'")
        .replace("COLUMNS = {}", f"COLUMNS = {columns}")
    )
    write_table(entities, folder / "names.xlsx")
    (folder / "mine.ipynb").write_text(mine.replace("ENTITY_FILE = None", "ENTITY_FILE = 'names.xlsx'"), "utf-8")
    notebook = run(folder / "mine.ipynb", folder)
    assert printed(notebook, "stderr") == ""
    assert not (folder / "example").exists()
    return own_columns(folder / "runs" / "我的-answers.xlsx", text_column=columns.get("text_column")), shown(notebook)


def test_notebook_08_runs_on_a_users_own_files(sample, tmp_path):
    """With no split, no gloss and other headers. A changed label moves no sentence, and a space hides no copy."""
    table, entities = (
        sample[["label", "text"]].set_axis(["判断", "原文"], axis=1),
        ner.read("sample")[["text", "entities"]],
    )
    answers, _ = run_08(table, tmp_path, entities, text_column="原文", label_column="判断")
    assert (list(answers)[:4], list(answers["原文"])) == (
        ["判断", "原文", "used_as", "predicted"],
        list(sample["text"]),
    )
    assert set(answers["used_as"]) == {"train", "dev", "test"}

    table.loc[0, "判断"] = "noun"
    text, found = entities.loc[1]
    entities.loc[len(entities)] = [f" {text}", moved(found, 1)]
    again, tables = run_08(table, tmp_path, entities, text_column="原文", label_column="判断")
    assert list(again["used_as"]) == list(answers["used_as"])
    assert re.search(f"{text} +2 +False +False", tables)  # two copies, with no conflict and no overlap


def test_notebook_08_runs_on_a_file_with_no_labels_and_on_labels_of_yes_and_no(sample, tmp_path):
    answers, _ = run_08(sample[["text"]][:30], tmp_path, ner.read("sample")[["text"]])
    assert (set(answers["used_as"]), answers["predicted"].isin(LABELS).all()) == ({"left out"}, True)

    table = sample[["text"]].assign(label=["否" if label == "literal" else "是" for label in sample["label"]])
    answers, _ = run_08(table, tmp_path, ner.read("sample")[["text"]], labels="是=metaphor,否=literal")
    assert set(answers["predicted"]) <= {"literal", "metaphor"}


@pytest.mark.parametrize(
    "path", [p for p in LESSONS if p.name[:2] in ("00", "08", "10", "11", "la")], ids=lambda p: p.stem
)
def test_a_notebook_for_ones_own_work_imports_from_at_most_six_of_our_modules(path):
    code = "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
    assert 0 < len(set(re.findall(r"^ *(?:import|from) (sagelib\S*)", code, re.M))) <= 6


def test_a_lesson_imports_sagelib_before_torch():
    for path in LESSONS + SOLUTIONS:
        code = "\n".join(cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code")
        assert re.findall(r"^(?:import|from) (sagelib|torch|transformers)", code, re.M)[0] == "sagelib", path.name


def test_with_ltp_here_the_lessons_keep_to_ud_and_02_shows_both(tiny_models, tiny_ltp, tmp_path, monkeypatch):
    models = shutil.copytree(tiny_models, tmp_path / "models")
    monkeypatch.setenv("SAGELIB_MODELS", str(models))
    folder = shutil.copytree(tiny_ltp, models / "LTP" / "small")
    parsers._ltp_marker().write_text(parsers._fingerprint(folder), "utf-8")  # random weights cannot earn this
    notebook = run(LESSONS[0], tmp_path)
    assert printed(notebook, "stderr") == ""
    assert "Parser: ud" in printed(notebook, "stdout")
    (card,) = tmp_path.glob("runs/*/model.json")
    assert json.loads(card.read_bytes())["scheme"] == "ud"
    said = printed(run(LESSONS[2], tmp_path), "stdout")
    assert ("Parser: ud" in said, "LTP is not here" in said) == (True, False)


@each_notebook
def test_it_is_committed_with_clean_outputs_from_the_real_corpus(path):
    notebook = nbformat.read(path, 4)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert notebook == for_commit(nbformat.read(path, 4))
    only_the_sample = path in SOLUTIONS and path.name.startswith("08")
    assert only_the_sample or re.search(
        "Corpus: (ccl2018|song-gaoseng-zhuan|cmre|chisiec|ud-gsdsimp|essays)", printed(notebook, "stdout")
    )
    assert printed(notebook, "stderr") == ""
    assert path.stat().st_size < 550_000


def test_a_progress_bar_leaves_nothing_in_a_saved_notebook_even_if_the_work_fails(tmp_path):
    start = """import time
from sagelib.progress import progress
bar = progress("Waiting", 4)
time.sleep(1.1)
bar.update()
bar.clear()"""
    nested = """
try:
    for _ in progress("Outer", 2, "part", range(2)):
        with progress("Inner", 2) as inner:
            time.sleep(1.1)
            inner.update()
            assert _ == 0
except AssertionError:
    pass"""
    cells = [nbformat.v4.new_code_cell(source) for source in (start, nested)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "bars.ipynb")
    running, closed = (notebook := run(tmp_path / "bars.ipynb", tmp_path)).cells
    assert [list(output.data) for output in running.outputs] == [["text/plain", "text/html"]]
    assert running.outputs[0].data["text/html"].startswith('<progress value="1" max="4"></progress> Waiting')
    assert [output.get("data") for output in closed.outputs] == [{}] * 3
    assert for_commit(notebook).cells[1].outputs == []


def test_corpus_text_and_widgets_are_stripped_for_a_commit():
    text, widget = (nbformat.v4.new_output("display_data", data) for data in ({"text/plain": "风"}, {WIDGET: {}}))
    cells = [
        nbformat.v4.new_code_cell(outputs=[text], metadata={"tags": ["corpus-text"]}),
        nbformat.v4.new_code_cell(outputs=[widget, text]),
    ]
    notebook = for_commit(nbformat.v4.new_notebook(cells=cells, metadata={"widgets": {}}))
    assert ([cell.outputs for cell in notebook.cells], notebook.metadata) == ([[], [text]], {})
