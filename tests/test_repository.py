"""What ships: the wheel, the stored results, and nothing of the corpora."""

import ast
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from hatchling.builders.wheel import WheelBuilder
from sklearn.metrics import confusion_matrix

from sagelib.metaphor import LABELS, PROBABILITIES
from sagelib.metaphor.corpus import read
from sagelib.metaphor.presets import preset
from sagelib.metaphor.results import our_runs

ROOT = Path(__file__).parents[1]
each_run = pytest.mark.parametrize(
    "run", sorted(ROOT.glob("data/results/ccl2018/*/seed*.json")), ids=lambda run: f"{run.parent.name}-{run.stem}"
)


def test_a_wheel_carries_the_sample_the_results_and_the_notebooks(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    zipfile.ZipFile(wheel).extractall(tmp_path)
    code = (
        "from sagelib import cli, parse, paths; from sagelib.metaphor.results import our_runs;"
        "cli.main(['notebooks', 'mine']); parse('\\u4eca\\u5929\\u771f\\u51b7\\u3002');"
        "print(paths.bundled('data').parent.name, len(our_runs()))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).split() == [
        b"bundled",
        str(len(our_runs())).encode(),
    ]
    assert {p.name for p in tmp_path.glob("mine/*.ipynb")} == {p.name for p in ROOT.glob("notebooks/*.ipynb")}


def test_imports_run_one_way():
    for path in ROOT.glob("sagelib/**/*.py"):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        names = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        names += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        forbidden = [] if path.parent.name == "views" else ["matplotlib", "seaborn", "ipywidgets", "sagelib.views"]
        if path.parent.name not in ("views", "metaphor") and path.name != "cli.py":
            forbidden.append("sagelib.metaphor")
        assert not [name for name in names if name.startswith(tuple(forbidden))], path


@each_run
def test_a_stored_run_is_of_todays_preset_and_holds_only_ids_and_numbers(run):
    stored = json.loads(run.read_bytes())["settings"]
    assert stored == vars(preset(run.parent.name, seed=int(run.stem[4:]), parser=stored["parser"]))
    table = pd.read_csv(run.with_suffix(".csv"))
    assert (list(table), list(table["id"])) == (["id", *PROBABILITIES], list(range(1100)))


def test_the_docs_give_each_stored_score():
    page = (ROOT / "docs" / "results.md").read_text("utf-8")
    for run in our_runs().itertuples():
        assert (
            f"| `{run.preset}` | {run.seed} | {run.dev:.1f} | {run.test:.1f} | {run.low:.1f} to {run.high:.1f} |"
            in page
        )


@pytest.mark.full("ccl2018")
@each_run
def test_a_stored_score_follows_from_the_stored_predictions(run):
    predicted = pd.read_csv(run.with_suffix(".csv"))[PROBABILITIES].idxmax(axis=1).str.removeprefix("p_")
    confusion = confusion_matrix(list(read("ccl2018:test")["label"]), predicted, labels=LABELS)
    assert confusion.tolist() == json.loads(run.read_bytes())["test"]["confusion_matrix"]


@pytest.mark.full("ccl2018", "csr")
def test_no_file_quotes_a_corpus():
    folders = ["sagelib", "notebooks", "data", "docs", "tests", "benchmarks", "tools"]
    files = [ROOT / "README.md", *(file for folder in folders for file in (ROOT / folder).rglob("*.*"))]
    lines = [line for file in files if file.is_file() for line in file.read_text("utf-8", "ignore").splitlines()]
    chinese = "\n".join(line for line in lines if not line.isascii())
    sentences = [text.strip() for name in ("ccl2018", "csr") for text in read(name)["text"]]
    assert not [text for text in sentences if len(text) >= 10 and text in chinese]
