"""Make each stored run that the results folder lacks, with its test predictions.

python benchmarks/record_run.py --results NEW_FOLDER      all of them again; run it again to resume
python benchmarks/record_run.py ccl2018/quick             only those whose name starts so

A preset's first three seeds are timed from empty caches, each in its own process, with its peak memory. The other
runs share this process and the user's caches, so their times leave out the start and the encoder.
Needs Linux or macOS, for the peak memory of a child process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from torch import Tensor

import sagelib
from sagelib import cli, paths
from sagelib.cli.comparison import record
from sagelib.corpora import select
from sagelib.encoder import Encoder
from sagelib.mapping import corpus as mapping_corpus
from sagelib.mapping import scores as mapping_scores
from sagelib.metaphor import PROBABILITIES
from sagelib.metaphor.corpus import read
from sagelib.metaphor.scores import score
from sagelib.metaphor.similes import simile_rates
from sagelib.storage.files import digest
from sagelib.syntax.controls import CONTROLS
from sagelib.syntax.treebank import read_treebank
from sagelib.verbs.tasks import TASKS

TASK_OF = {"ccl2018": "metaphor", "cmre": "mapping"}
TASK_OF |= dict.fromkeys(["song-gaoseng-zhuan", "c-clue", "chisiec", "shiji"], "ner")
TIMED_SEEDS = 3
QUICK = "--preset quick --parser spacy"
RUNS = {  # CORPUS/VARIANT: the flags of `sagelib train`, and the number of seeds
    "ccl2018/quick": (QUICK, 10),
    **{f"ccl2018/trees-{kind}": (f"{QUICK} --trees {kind}", 10) for kind in CONTROLS[1:]},
    **{f"ccl2018/depth-{depth}": (f"{QUICK} --gcn-layers {depth}", 10) for depth in (1, 2, 4)},
    "ccl2018/quick-ud": ("--preset quick --parser ud", 10),
    "ccl2018/trees-random-ud": ("--preset quick --parser ud --trees random", 10),
    "ccl2018/encoder-only": ("--preset encoder-only", 3),
    "ccl2018/encoder-plus-syntax": ("--preset encoder-plus-syntax", 3),
    "ccl2018/no-syntax": ("--preset no-syntax", 3),
    "ccl2018/full": ("--preset full", 3),
    "ccl2018/robust": ("--preset robust", 3),
    "ccl2018/with-cmre": ("--preset with-cmre", 3),
    "song-gaoseng-zhuan/quick": ("--preset quick", 2),
    "song-gaoseng-zhuan/full": ("--preset full", 2),
    "song-gaoseng-zhuan/no-rope": ("--preset quick --no-rope", 1),
    "song-gaoseng-zhuan/share-25": ("--preset quick --share 0.25", 1),
    "song-gaoseng-zhuan/share-50": ("--preset quick --share 0.5", 1),
    "song-gaoseng-zhuan/share-75": ("--preset quick --share 0.75", 1),
    "song-gaoseng-zhuan/simplified": ("--preset quick --simplify", 1),
    "song-gaoseng-zhuan/full-longer": ("--preset full --simplify --epochs 4", 1),
    "c-clue/full": ("--preset full", 1),
    "c-clue/full-longer": ("--preset full --simplify --epochs 5", 1),
    "chisiec/quick": ("--preset quick", 1),
    "shiji/histories": ("chisiec --preset histories", 2),
    **{f"shiji/share-{share}": (f"--preset histories --share {share / 100}", 1) for share in (25, 50, 75, 100)},
    "cmre/quick": ("--preset quick", 3),
    "cmre/full": ("--preset full", 2),
    "cmre/prose": ("--preset prose", 2),
}
STATES: dict[str, Tensor] = {}


def measure(arguments: list[str], scratch: Path) -> tuple[float, float]:
    """Run a `sagelib` command in `scratch`, which is also its cache. Returns its seconds, and its peak memory in GB."""
    folders = {"SAGELIB_CACHE": scratch, "SAGELIB_DATA": paths.corpora(), "SAGELIB_MODELS": paths.models()}
    environment = os.environ | {name: str(folder.resolve()) for name, folder in folders.items()}
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "sagelib", *arguments], cwd=scratch, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"sagelib {' '.join(arguments)} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return round(time.perf_counter() - started, 1), round(peak / 1e9, 2)


def train_alone(arguments: list[str], scratch: Path) -> dict[str, float]:
    seconds, peak = measure(arguments, scratch)
    return {"train_seconds": seconds, "peak_memory_gb": peak}


def train_here(arguments: list[str]) -> dict[str, float]:
    started = time.perf_counter()
    if cli.main(arguments):
        sys.exit(f"sagelib {' '.join(arguments)} failed")
    return {"train_seconds": round(time.perf_counter() - started, 1)}


def remember_states(encoder: Encoder) -> None:
    """Have an encoder reuse what it, or another with the same weights, made of the same batch."""
    encode = encoder.forward

    def forward(ids: Any) -> Tensor:
        if (key := digest(encoder.fingerprint, ids)) not in STATES:
            STATES[key] = encode(ids)
        return STATES[key]

    encoder.forward = forward  # type: ignore[method-assign]


def with_other_trees(model: Any, test: pd.DataFrame) -> dict[str, dict[str, float]]:
    """What a model that was trained on real trees predicts when it is shown each control instead."""
    settings, predictions = model.settings, {}
    for kind in CONTROLS:
        model.settings = replace(settings, trees=kind)
        predictions[kind] = model.predict(test)["predicted"]
    model.settings = settings
    return {
        kind: {"macro_f1": score(test["label"], said)["macro_f1"], "changed": int((said != predictions["real"]).sum())}
        for kind, said in predictions.items()
    }


def on_other_text(model: Any, splits: list[str]) -> dict[str, object]:
    """Its rates on csr, and its probabilities for the bundled minimal pairs, in their order."""
    pairs = model.predict(read(paths.bundled("data") / "sample" / "pairs.jsonl"))
    return {
        "csr": {split: simile_rates(model.predict(read(f"csr:{split}"))) for split in splits},
        "pairs": pairs[PROBABILITIES].round(4).to_dict("list"),
    }


def on_prose(model: Any) -> dict[str, object]:
    """A mapping model's scores on configure and on the test works of essays, and the share that it flags elsewhere."""
    sample = model.predict(mapping_corpus.read("sample"))
    flagged = sample["predicted"].map(bool).groupby(sample["label"]).mean().to_dict()
    wikipedia = model.predict([tree.text for tree in read_treebank()])
    return {
        "configure": mapping_scores.score(model.predict(mapping_corpus.read("configure:test"))),
        "configure_train": mapping_scores.score(model.predict(mapping_corpus.read("configure:train"))),
        "essays": mapping_scores.score(model.predict(mapping_corpus.read("essays:test"))),
        "flagged": flagged | {"ud-gsdsimp": wikipedia["predicted"].map(bool).mean()},
    }


def make(name: str, seed: int, file: Path) -> None:
    corpus, variant = name.split("/")
    command = ["train", TASK_OF[corpus], corpus, *RUNS[name][0].split(), "--seed", str(seed), "--out"]
    facts: dict[str, object] = {"command": " ".join(["sagelib", *command, "model"])}
    timed = variant in TASKS[TASK_OF[corpus]].presets.PRESETS and seed < TIMED_SEEDS
    with tempfile.TemporaryDirectory() as scratch:
        command.append(str(Path(scratch, "model")))
        facts |= train_alone(command, Path(scratch)) if timed else train_here(command)
        model = sagelib.load(command[-1])
    remember_states(model.encoder)
    rows = sagelib.read(corpus, TASK_OF[corpus])
    if name == "ccl2018/full":
        facts |= {"other_trees": with_other_trees(model, select(rows, "test")), **on_other_text(model, ["test"])}
    if name == "ccl2018/robust":
        facts |= on_other_text(model, ["dev", "test"])
    if corpus == "cmre" and (variant == "prose" or (variant, seed) == ("quick", 0)):
        facts |= on_prose(model)
    if name == "shiji/histories":
        facts["chisiec"] = model.score(model.predict(sagelib.read("chisiec:test", "ner")))
    record(model, rows, file, **facts)
    if not model.settings.frozen:
        STATES.clear()
    print(f"{name}, seed {seed}: {facts['train_seconds']:.0f} s", flush=True)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("names", nargs="*", default=[""], metavar="NAME")
    options.add_argument("--results", type=Path, default=paths.bundled("data") / "results")
    args = options.parse_args()
    if not (chosen := [name for name in RUNS if name.startswith(tuple(args.names))]):
        options.error(f"choose from {', '.join(RUNS)}")
    for name in chosen:
        for seed in range(RUNS[name][1]):
            if not (file := args.results / name / f"seed{seed}.json").exists():
                make(name, seed, file)
