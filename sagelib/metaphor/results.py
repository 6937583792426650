"""Scores on ccl2018's test set that need no training: our stored runs and, apart from them, the paper's table."""

import json

import pandas as pd

from sagelib import paths


def our_runs() -> pd.DataFrame:
    """A row for each run in data/results, with macro-F1 in points, as the paper gives it."""
    rows = []
    for file in sorted((paths.bundled("data") / "results" / "ccl2018").glob("*/seed*.json")):
        run = json.loads(file.read_bytes())
        low, high = run["test"]["macro_f1_interval"]
        points = {"dev": run["dev_macro_f1"], "test": run["test"]["macro_f1"], "low": low, "high": high}
        rows.append(
            {"preset": file.parent.name, "seed": run["settings"]["seed"]}
            | {name: 100 * value for name, value in points.items()}
            | {"minutes": run["train_seconds"] / 60, "hardware": run["hardware"]}
        )
    return pd.DataFrame(rows)


def paper_scores() -> pd.DataFrame:
    """As published by Zhang, Liu and Ma (CCL 2021). None of these was measured here."""
    return pd.read_csv(paths.bundled("data") / "papers" / "sage.csv")
