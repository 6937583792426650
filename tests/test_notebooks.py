import json
import re
import shutil
from pathlib import Path

import nbformat
import pytest

from sagelib.syntax import parsers
from tools.run_notebooks import WIDGET, for_commit, run

NOTEBOOKS = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def printed(notebook, stream):
    return "".join(output.text for output in outputs(notebook) if output.get("name") == stream)


@each_notebook
def test_it_runs_on_the_sample_with_no_parser_and_no_warning(path, tmp_path):
    notebook = run(path, tmp_path)
    assert printed(notebook, "stderr") == ""  # a character that the font lacks would warn
    assert "Corpus: sample" in printed(notebook, "stdout")


def test_the_first_notebook_runs_on_ltp(tiny_models, tiny_ltp, tmp_path, monkeypatch):
    models = shutil.copytree(tiny_models, tmp_path / "models")
    monkeypatch.setenv("SAGELIB_MODELS", str(models))
    folder = shutil.copytree(tiny_ltp, models / "LTP" / "small")
    parsers._ltp_marker().write_text(parsers._fingerprint(folder), "utf-8")  # random weights cannot earn this
    notebook = run(NOTEBOOKS[0], tmp_path)
    assert printed(notebook, "stderr") == ""
    assert "Parser: ltp" in printed(notebook, "stdout")
    (card,) = tmp_path.glob("runs/*/model.json")
    assert json.loads(card.read_bytes())["scheme"] == "ltp"


@each_notebook
def test_it_is_committed_with_clean_outputs_from_the_real_corpus(path):
    notebook = nbformat.read(path, 4)
    counts = [cell.execution_count for cell in notebook.cells if cell.cell_type == "code"]
    assert counts == list(range(1, len(counts) + 1))
    assert notebook == for_commit(nbformat.read(path, 4))
    assert re.search("Corpus: (ccl2018|song-gaoseng-zhuan)", printed(notebook, "stdout"))
    assert printed(notebook, "stderr") == ""
    assert path.stat().st_size < 550_000


def test_corpus_text_and_widgets_are_stripped_for_a_commit():
    text, widget = (nbformat.v4.new_output("display_data", data) for data in ({"text/plain": "风"}, {WIDGET: {}}))
    cells = [
        nbformat.v4.new_code_cell(outputs=[text], metadata={"tags": ["corpus-text"]}),
        nbformat.v4.new_code_cell(outputs=[widget, text]),
    ]
    notebook = for_commit(nbformat.v4.new_notebook(cells=cells, metadata={"widgets": {}}))
    assert ([cell.outputs for cell in notebook.cells], notebook.metadata) == ([[], [text]], {})
