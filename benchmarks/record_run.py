"""Train a preset on ccl2018 from empty caches, and store its test predictions, time and memory in data/results.

python benchmarks/record_run.py quick --seeds 0 1 2

Needs Linux or macOS, for the peak memory of a child process.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from importlib import metadata
from pathlib import Path

import pandas as pd
import torch

from sagelib import paths
from sagelib.files import write_json, write_text
from sagelib.hardware import Hardware
from sagelib.metaphor import PROBABILITIES
from sagelib.metaphor.corpus import read
from sagelib.metaphor.presets import PRESETS
from sagelib.metaphor.scores import score
from sagelib.saving import read_card


def measure(arguments: list[str], scratch: Path) -> tuple[float, float]:
    """Run a `sagelib` command in `scratch`, with its cache there. Returns its seconds and its peak memory in GB."""
    folders = {"SAGELIB_CACHE": scratch, "SAGELIB_DATA": paths.corpora(), "SAGELIB_MODELS": paths.models()}
    environment = os.environ | {name: str(folder.resolve()) for name, folder in folders.items()}
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "sagelib", *arguments], cwd=scratch, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"sagelib {' '.join(arguments)} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return round(time.perf_counter() - started, 1), round(peak / 1e9, 2)


def record(preset: str, seed: int, results: Path) -> None:
    # spaCy is named, so that the stored scores of `quick` mean one thing wherever they were made.
    parser = ["--parser", "spacy"] if PRESETS[preset].parser == "auto" else []
    command = ["train", "metaphor", "ccl2018", "--preset", preset, *parser, "--seed", str(seed), "--out", "model"]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        seconds, memory = measure(command, scratch)
        test_seconds, _ = measure(["predict", "model", "ccl2018:test", "--output", "test.jsonl"], scratch)
        card = read_card(scratch / "model")
        with (scratch / "test.jsonl").open(encoding="utf-8") as lines:
            predictions = pd.DataFrame(map(json.loads, lines))
    scores = score(read("ccl2018:test")["label"], predictions["label"])
    stem = results / "ccl2018" / preset / f"seed{seed}"
    table = predictions[["id", *PROBABILITIES]].to_csv(index=False, float_format="%.6f", lineterminator="\n")
    write_text(stem.with_suffix(".csv"), table)
    write_json(
        stem.with_suffix(".json"),
        {
            "command": " ".join(["sagelib", *command]),
            "settings": card["settings"],
            "versions": {"python": platform.python_version()}
            | {package: metadata.version(package) for package in ("sagelib", "torch", "transformers", "spacy")},
            "hardware": f"{Hardware.choose()}, {platform.machine()} {torch.backends.cpu.get_cpu_capability()}",
            "train_seconds": seconds,
            "test_seconds": test_seconds,
            "peak_memory_gb": memory,
            "history": card["history"],
            "dev_macro_f1": max(epoch["dev_score"] for epoch in card["history"]),
            "test": scores,
        },
    )
    print(f"{preset}, seed {seed}: test macro-F1 {scores['macro_f1']:.4f}, {seconds:.0f} s, {memory} GB", flush=True)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("preset", choices=PRESETS)
    options.add_argument("--seeds", type=int, nargs="+", default=[0])
    options.add_argument("--results", type=Path, default=paths.bundled("data") / "results")
    args = options.parse_args()
    for seed in args.seeds:
        record(args.preset, seed, args.results)
