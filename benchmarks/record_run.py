"""Make each stored run that the results folder lacks, with its test predictions, time and peak memory.

python benchmarks/record_run.py --results NEW_FOLDER      all of them again; run it again to resume
python benchmarks/record_run.py ccl2018/quick             only those whose name starts so

A preset is timed from empty caches. Its variations share the user's caches, so their times leave out the encoder.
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

from sagelib import paths
from sagelib.comparison import record
from sagelib.corpora import select
from sagelib.hardware import Hardware
from sagelib.metaphor.scores import score
from sagelib.syntax.controls import CONTROLS
from sagelib.task import part

TASK_OF = {"ccl2018": "metaphor", "song-gaoseng-zhuan": "ner", "c-clue": "ner"}
RUNS = {  # CORPUS/VARIANT: the flags of `sagelib train`, and the number of seeds
    "ccl2018/quick": ("--preset quick --parser spacy", 3),
    "ccl2018/full": ("--preset full", 1),
    "song-gaoseng-zhuan/quick": ("--preset quick", 2),
    "song-gaoseng-zhuan/full": ("--preset full", 2),
    "song-gaoseng-zhuan/no-rope": ("--preset quick --no-rope", 1),
    "song-gaoseng-zhuan/share-25": ("--preset quick --share 0.25", 1),
    "song-gaoseng-zhuan/share-50": ("--preset quick --share 0.5", 1),
    "song-gaoseng-zhuan/share-75": ("--preset quick --share 0.75", 1),
    "song-gaoseng-zhuan/simplified": ("--preset quick --simplify", 1),
    "c-clue/full": ("--preset full", 1),
}


def measure(arguments: list[str], scratch: Path, cache: Path) -> tuple[float, float]:
    """Run a `sagelib` command in `scratch`. Returns its seconds, and its peak memory in GB."""
    folders = {"SAGELIB_CACHE": cache, "SAGELIB_DATA": paths.corpora(), "SAGELIB_MODELS": paths.models()}
    environment = os.environ | {name: str(folder.resolve()) for name, folder in folders.items()}
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "sagelib", *arguments], cwd=scratch, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"sagelib {' '.join(arguments)} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return round(time.perf_counter() - started, 1), round(peak / 1e9, 2)


def with_other_trees(model: Any, test: pd.DataFrame) -> dict[str, dict[str, float]]:
    """What a model that was trained on real trees answers when it is shown each control instead."""
    settings, answers = model.settings, {}
    for kind in CONTROLS:
        model.settings = replace(settings, trees=kind)
        answers[kind] = model.predict(test)["predicted"]
    model.settings = settings
    return {
        kind: {"macro_f1": score(test["label"], said)["macro_f1"], "changed": int((said != answers["real"]).sum())}
        for kind, said in answers.items()
    }


def make(name: str, seed: int, file: Path) -> None:
    corpus, variant = name.split("/")
    task = part(TASK_OF[corpus], "task").TASK
    command = ["train", TASK_OF[corpus], corpus, *RUNS[name][0].split(), "--seed", str(seed), "--out", "model"]
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        cache = scratch if variant in part(TASK_OF[corpus], "presets").PRESETS else paths.cache()
        seconds, memory = measure(command, scratch, cache)
        model = task.load(scratch / "model", Hardware.choose(), parser=None, encoder=None)
    rows = part(TASK_OF[corpus], "corpus").read(corpus)
    facts = {"command": " ".join(["sagelib", *command]), "train_seconds": seconds, "peak_memory_gb": memory}
    swaps = {"other_trees": with_other_trees(model, select(rows, "test"))} if name == "ccl2018/full" else {}
    record(task, model, rows, file, **facts, **swaps)
    print(f"{name}, seed {seed}: {seconds:.0f} s, {memory} GB", flush=True)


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
