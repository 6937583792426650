"""Runs kept as results, FOLDER/VARIANT/seedN.json and .csv: ours in data/results, and the user's from `compare`."""

import json
import os

import pandas as pd

from sagelib import paths


def read_runs(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """A row for each run, with its main score in points, as the papers give it, and its whole record as `run`."""
    rows = []
    for file in paths.expanded(folder).glob("*/seed*.json"):
        run = json.loads(file.read_bytes())
        name = next(key for key in run if key.startswith("dev_")).removeprefix("dev_")
        scores = [run["test"][name], *run["test"][f"{name}_interval"]] if run["test"] else [float("nan")] * 3
        points = [100 * value for value in (run[f"dev_{name}"], *scores)]
        rows.append((file.parent.name, run["settings"]["seed"], *points, run["train_seconds"] / 60, run))
    columns = ["variant", "seed", "dev", "test", "low", "high", "minutes", "run"]
    return pd.DataFrame(rows, columns=columns).sort_values(["variant", "seed"], ignore_index=True)


def our_runs(corpus: str) -> pd.DataFrame:
    """The runs that we measured on a corpus."""
    return read_runs(paths.bundled("data") / "results" / corpus)


def paper_table(name: str) -> pd.DataFrame:
    """A table as a paper published it. None of its figures was measured here."""
    return pd.read_csv(paths.bundled("data") / "papers" / f"{name}.csv")
