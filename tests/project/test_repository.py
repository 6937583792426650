"""What ships: the stored results, and nothing of the corpora."""

import importlib
import json
import sys

import pandas as pd
import pytest
from folders import ROOT
from sklearn.metrics import confusion_matrix

from benchmarks.record_run import RUNS, TASK_OF, TIMED_SEEDS
from sagelib.cli.arguments import make_parser
from sagelib.mapping import corpus as mapping
from sagelib.metaphor import LABELS, PROBABILITIES
from sagelib.metaphor.corpus import read
from sagelib.ner import corpus as ner
from sagelib.runs import our_runs
from sagelib.verbs.tasks import TASKS

each_run = pytest.mark.parametrize(
    "file", sorted(ROOT.glob("data/results/*/*/seed*.json")), ids=lambda file: "-".join(file.parts[-3:])
)


@pytest.mark.parametrize("script", sorted(ROOT.glob("benchmarks/*.py")), ids=lambda script: script.name)
def test_a_benchmark_can_be_imported(script, monkeypatch):
    monkeypatch.syspath_prepend(script.parent)
    monkeypatch.setitem(sys.modules, "resource", None)  # as on Windows
    assert importlib.import_module(script.stem).__doc__


@each_run
def test_a_stored_run_is_what_its_command_would_make_today(file):
    run, (flags, seeds) = json.loads(file.read_bytes()), RUNS[f"{file.parent.parent.name}/{file.parent.name}"]
    args = make_parser().parse_args(run["command"].split()[1:])
    assert (flags in run["command"], file.stem, args.seed < seeds) == (True, f"seed{args.seed}", True)
    stored = {name: value.partition(":")[0] if name == "parser" else value for name, value in run["settings"].items()}
    changes = {name: value for name in args.settings if (value := getattr(args, name)) is not None}
    today = TASKS[args.task].presets.preset(args.preset, **changes)
    assert type(today)(**stored) == today  # but for the parser's version
    assert file.with_suffix(".csv").read_bytes().isascii()


@pytest.mark.parametrize("corpus", TASK_OF)
def test_every_listed_run_is_stored_and_the_docs_give_its_score(corpus):
    page, runs = (ROOT / "data/results/README.md").read_text("utf-8"), our_runs(corpus)
    assert len(runs) == sum(seeds for name, (_, seeds) in RUNS.items() if name.startswith(corpus))
    for variant, seeds in runs.groupby("variant"):
        rows = [f"{r.seed} | {r.dev:.1f} | {r.test:.1f} | {r.low:.1f} to {r.high:.1f}" for r in seeds.itertuples()]
        if len(seeds) > TIMED_SEEDS:
            each = ", ".join(f"{score:.1f}" for score in seeds["test"])
            rows = [f"{seeds['dev'].mean():.1f} | {seeds['test'].mean():.1f} | {each}"]
        assert [row for row in rows if f"`{variant}` | {row} |" not in page] == []


@pytest.mark.full("ccl2018")
def test_stored_metaphor_scores_follow_from_the_stored_predictions():
    test = read("ccl2018:test")
    for file in ROOT.glob("data/results/ccl2018/*/seed*.csv"):
        table = pd.read_csv(file, dtype={"id": str})
        assert (list(table), list(table["id"])) == (["id", *PROBABILITIES], list(test["id"]))
        predicted = table[PROBABILITIES].idxmax(axis=1).str.removeprefix("p_")
        stored = json.loads(file.with_suffix(".json").read_bytes())["test"]["confusion_matrix"]
        assert confusion_matrix(list(test["label"]), predicted, labels=LABELS).tolist() == stored


@pytest.mark.full("song-gaoseng-zhuan", "c-clue", "chisiec", "shiji")
@pytest.mark.parametrize("corpus", [corpus for corpus, task in TASK_OF.items() if task == "ner"])
def test_stored_entity_scores_follow_from_the_stored_predictions(corpus):
    gold = {(n, *entity[:3]) for n, row in enumerate(ner.read(f"{corpus}:test")["entities"]) for entity in row}
    for file in ROOT.glob(f"data/results/{corpus}/*/seed*.csv"):
        found = set(pd.read_csv(file).itertuples(index=False, name=None))
        stored = json.loads(file.with_suffix(".json").read_bytes())["test"]["f1"]
        assert 2 * len(gold & found) / (len(gold) + len(found)) == pytest.approx(stored)


@pytest.mark.full("cmre")
def test_stored_pair_scores_follow_from_the_stored_predictions():
    rows = enumerate(mapping.read("cmre:test")["metaphors"])
    gold = {(n, *m.source[:2], *m.target[:2]) for n, row in rows for m in row if m.target}
    files = list(ROOT.glob("data/results/cmre/*/seed*.csv"))
    for file in files:
        found = set(pd.read_csv(file).dropna().itertuples(index=False, name=None))
        stored = json.loads(file.with_suffix(".json").read_bytes())["test"]["pair_f1"]
        assert 2 * len(gold & found) / (len(gold) + len(found)) == pytest.approx(stored)
    assert files


@pytest.mark.full("ccl2018", "csr", "song-gaoseng-zhuan", "c-clue", "cmre", "configure", "chisiec", "shiji", "essays")
def test_no_file_quotes_a_corpus():
    folders = ["sagelib", "notebooks", "data", "docs", "tests", "benchmarks", "tools"]
    files = [ROOT / "README.md", *(file for folder in folders for file in (ROOT / folder).rglob("*.*"))]
    lines = [line for file in files if file.is_file() for line in file.read_text("utf-8", "ignore").splitlines()]
    chinese = "\n".join(line for line in lines if not line.isascii())
    sentences = [text.strip() for name in ("ccl2018", "csr") for text in read(name)["text"]]
    sentences += [
        text for name in ("song-gaoseng-zhuan", "c-clue", "chisiec", "shiji") for text in ner.read(name)["text"]
    ]
    sentences += [text.strip() for name in ("cmre", "configure", "essays:") for text in mapping.read(name)["text"]]
    sentences = [text for text in sentences if not text.isascii()]  # essays has a few English words on their own line
    openings = {text[:10] for text in sentences}.intersection(chinese[at : at + 10] for at in range(len(chinese)))
    assert not [text for text in sentences if text[:10] in openings and len(text) >= 10 and text in chinese]
