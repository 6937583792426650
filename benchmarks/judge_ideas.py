"""Score the trials of benchmarks/try_ideas.py, and the ideas that need no more training, into FOLDER/ideas.csv."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from try_ideas import CMRE, FOLDER

from sagelib.metaphor import LABELS
from sagelib.metaphor.corpus import read
from sagelib.metaphor.gains import mean_f1, resampled_gains
from sagelib.storage.files import write_text

POWERS = (0.25, 0.5, 1)


def stacked(p: np.ndarray, features: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Each run's probabilities again, from a logistic regression on their logarithms and on more features."""
    regression = make_pipeline(StandardScaler(), LogisticRegression())
    inputs = (np.column_stack([np.log(run), features]) for run in p)
    return np.stack([cross_val_predict(regression, x, gold, method="predict_proba") for x in inputs])


def ideas(folder: Path, gold: np.ndarray) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
    """An idea, the preset that it is tried on, and the probabilities with it and without: [runs, sentences, 3]."""

    def trial(name: str) -> np.ndarray:
        return np.stack([pd.read_csv(file) for file in sorted((folder / name).glob("seed*.csv"))])

    def adjusted(p: np.ndarray, power: float) -> np.ndarray:
        return softmax(np.log(p) - power * np.log(np.bincount(gold)), axis=-1)

    quick, full = trial("quick"), trial("full")
    surprise = pd.read_csv(folder / "surprise.csv").to_numpy()
    yield "nodes from the encoder", "quick", trial("quick-nodes"), quick
    yield "max beside mean", "quick", trial("quick-max"), quick
    yield "two seeds together", "quick", quick.mean(0, keepdims=True), quick
    for base, p in {"quick": quick, "full": full}.items():
        yield "verbs' surprise", base, stacked(p, surprise, gold), stacked(p, surprise[:, :1], gold)
        for power in POWERS:
            yield f"prior, to the power {power}", base, adjusted(p, power), p
    yield "averaged weights", "full", trial("full-averaged"), full
    yield "together with quick", "full", (full + quick) / 2, full
    for power in POWERS:
        together = (adjusted(full, power) + adjusted(quick, power)) / 2
        yield f"together with quick, and prior to the power {power}", "full", together, full
    for idea, (span_weight, literal) in CMRE.items():
        added = ["spans"] * bool(span_weight) + [f"{literal:,} literal sentences"] * bool(literal)
        yield f"cmre: {' and '.join(added)}", "quick", trial(f"quick-{idea}"), quick


def judged(gold: np.ndarray, p: np.ndarray, baseline: np.ndarray) -> dict[str, float]:
    """The interval is over sentences. One run, such as an ensemble, is paired with each run of the other side."""
    a, b = np.broadcast_arrays(p.argmax(-1), baseline.argmax(-1))
    low, high = np.percentile(resampled_gains(gold, a, b), [2.5, 97.5])
    literal = 100 * np.mean([f1_score(gold == 0, run == 0) for run in a])
    return {"without": mean_f1(gold, b), "with": mean_f1(gold, a), "low": low, "high": high, "literal_f1": literal}


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--results", type=Path, default=FOLDER)
    folder = options.parse_args().results
    labels = read("ccl2018:train")["label"].map(LABELS.index).to_numpy(int)
    table = pd.DataFrame({"idea": idea, "on": on, **judged(labels, *both)} for idea, on, *both in ideas(folder, labels))
    write_text(folder / "ideas.csv", table.to_csv(index=False, float_format="%.2f", lineterminator="\n"))
    print(table.round(1).to_string(index=False))
