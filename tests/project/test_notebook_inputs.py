"""The lab and notebook 08, on files such as users bring, and with the work that they have saved."""

import nbformat
import pandas as pd
import pytest
from nbclient.exceptions import CellExecutionError

import sagelib
from sagelib.export import own_columns, write_table
from sagelib.metaphor import LABELS, PROBABILITIES
from sagelib.metaphor.corpus import corrections
from sagelib.metaphor.review import corrected
from sagelib.notes import Note, Notes
from sagelib.syntax.edits import EditedTrees, with_root
from tools.run_notebooks import LESSONS, run

pytestmark = pytest.mark.usefixtures("brief_training")

TAKEN = "note category corrected_label predicted p_verb confidence wrong used_as before change matches A"


def run_on(name, folder, file, columns=None, then=""):
    """Runs the part of a notebook that is about sentences, and then more code. Returns all that it printed."""
    (path,) = (path for path in LESSONS if path.name.startswith(name))
    notebook = nbformat.read(path, 4)
    end = next((n for n, cell in enumerate(notebook.cells) if "## 6." in cell.source), None)
    notebook.cells[end or len(notebook.cells) :] = [nbformat.v4.new_code_cell(then)]
    first = notebook.cells[1]
    first.source = first.source.replace("\nFILE = None", f"\nFILE = {file!r}")
    first.source = first.source.replace("COLUMNS = {}", f"COLUMNS = {columns or {}}")
    if name == "lab":
        first.source = first.source.replace('views.available("ccl2018")', repr(file))
    nbformat.write(notebook, folder / "mine.ipynb")
    outputs = [output for cell in run(folder / "mine.ipynb", folder).cells for output in cell.get("outputs", [])]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    return "".join(output.get("text", "") for output in outputs)


@pytest.fixture
def table(sample, tmp_path):
    """Saved as mine.xlsx, with a column of the user's under every name that the notebooks use."""
    table = sample[["text", "label", "split"]].assign(**{name: f"my {name}" for name in TAKEN.split()})
    write_table(table, tmp_path / "mine.xlsx")
    return table


def correct(table, folder):
    """Makes a verb metaphor of train and one of dev literal, with a note, and returns the dev one."""
    for split in ("train", "dev"):
        text = table["text"][(table["split"] == split) & (table["label"] == "verb")].iloc[0]
        corrections(folder / "corrections-metaphor.jsonl").replace(text, "literal", None)
        Notes(folder / "notes.json").save(text, Note("dead metaphor", "from the browser"))
    return text


def assert_both_are_kept(exported, text):
    assert all(set(exported[name]) == {f"my {name}"} for name in TAKEN.split())
    assert set(exported["predicted (2)"]) <= set(LABELS)
    ours = exported.set_index("text").loc[text, ["label", "corrected_label (2)", "category (2)", "note (2)"]]
    assert list(ours) == ["verb", "literal", "dead metaphor", "from the browser"]


def test_the_lab_keeps_a_users_columns_and_counts_their_corrections(table, tmp_path):
    text = correct(table, tmp_path)
    said = run_on(
        "lab", tmp_path, "mine.xlsx", then="print(model.trained_on['literal'], *rows['label'].value_counts())"
    )
    assert said.endswith("71 11 10 9\n")
    exported = own_columns(tmp_path / "errors.xlsx")
    assert_both_are_kept(exported, text)
    others = exported[exported["text"] != text]
    assert list(others["label"] != others["predicted (2)"]) == [True] * len(others) != []


def test_08_keeps_a_users_columns_and_counts_their_corrections(table, tmp_path):
    tree = sagelib.parse(text := correct(table, tmp_path), "ud")
    EditedTrees(tmp_path).save(with_root(tree, len(tree.words)))
    then = f"""print(model.trained_on["literal"], *dev["label"].value_counts(), *rows["label"].value_counts())
model.sage.classify.weight.data[:, model.settings.size :] *= 30  # so that a tiny model's tree shows in its answer
save_answers()
model.predict([*dev["tree"][dev["text"] == {text!r}], {text!r}]).drop(columns="tree").to_json("p.json")"""
    assert run_on("08", tmp_path, "mine.xlsx", then=then).endswith("71 11 10 9 10 10 10\n")
    exported = own_columns(tmp_path / "runs" / "mine-answers.xlsx")
    assert_both_are_kept(exported, text)
    edited, parsed = pd.read_json(tmp_path / "p.json")[PROBABILITIES].to_numpy()
    written = list(exported.set_index("text").loc[text, ["p_literal", "p_verb (2)", "p_noun"]])
    assert pytest.approx(edited, abs=0.002) == written != pytest.approx(parsed, abs=0.002)


def test_08_on_yes_and_no_with_no_header(sample, tmp_path):
    table = sample[["text"]].assign(label=["no" if label == "literal" else "yes" for label in sample["label"]])
    table.to_csv(tmp_path / "mine.csv", index=False, header=False)
    columns = {"text_column": 1, "label_column": 2}
    with pytest.raises(CellExecutionError, match="'no' is not a label"):
        run_on("08", tmp_path, "mine.csv", columns)

    corrections(tmp_path / "corrections-metaphor.jsonl").replace(table["text"][0], "noun", None)
    then = "print(*sorted({*both['label'], *both['predicted'], *both['borrowed']}), mine['label'][0])"
    said = run_on("08", tmp_path, "mine.csv", columns | {"labels": "yes=metaphor,no=literal"}, then)
    assert said.endswith("\nliteral metaphor metaphor\n")
    exported = pd.read_excel(tmp_path / "runs" / "mine-answers.xlsx", engine="openpyxl")
    assert exported.iloc[:, :2].to_numpy().tolist() == table.to_numpy().tolist()
    assert set(exported["predicted"]) <= {"literal", "metaphor"}


@pytest.mark.parametrize(
    ("labels", "right"), [(["literal", "verb"], "noun"), (["literal", "metaphor"], "metaphor"), ([None, None], "noun")]
)
def test_a_correction_names_a_kind_unless_the_labels_never_do(labels, right, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corrections().replace("风是刀。", "noun", None)
    rows = pd.DataFrame({"text": ["风是刀。", "风在唱。"], "label": labels}, dtype=object)
    assert list(corrected(rows)["label"]) == [right, labels[1]]
