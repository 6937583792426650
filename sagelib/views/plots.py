"""The plots that several notebooks draw. Each returns its Axes."""

import textwrap
from collections.abc import Iterable

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes

from sagelib.metaphor import LABELS, PROBABILITIES
from sagelib.metaphor.scores import comparable, confusion
from sagelib.views.theme import COLOURS


def plot_confusion(gold: Iterable[str], predicted: Iterable[str], title: str, ax: Axes | None = None) -> Axes:
    """Counts, shaded by their share of the row, so that a small class's mistakes show as plainly as a large one's."""
    ax = ax or plt.subplots(figsize=(4.8, 3.7))[1]
    gold, predicted, classes = comparable(gold, predicted)
    counts = confusion(gold, predicted)
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    cells = np.vectorize("{}\n{:.0%}".format)(counts, shares)
    table = pd.DataFrame(shares, index=classes, columns=classes)
    sns.heatmap(table, annot=cells, fmt="", cmap="Purples", vmin=0, vmax=1, cbar=False, linewidths=2, ax=ax)
    ax.set(title=title, xlabel="predicted label", ylabel="true label")
    ax.tick_params(axis="y", rotation=0)
    return ax


def plot_probabilities(predictions: pd.DataFrame, title: str, ax: Axes | None = None) -> Axes:
    """A bar for each sentence, divided among the three classes. The gloss, if there is one, stands under the text."""
    glosses = predictions["gloss"].fillna("") if "gloss" in predictions else [""] * len(predictions)
    names = [
        "\n".join([*textwrap.wrap(text, 26), *textwrap.wrap(gloss, 52)])
        for text, gloss in zip(predictions["text"], glosses, strict=True)
    ]
    lines = max(name.count("\n") + 1 for name in names)
    ax = ax or plt.subplots(figsize=(8.5, 1.1 + (0.14 + 0.19 * lines) * len(names)))[1]
    rows, left = np.arange(len(names)), np.zeros(len(names))
    for label, column in zip(LABELS, PROBABILITIES, strict=True):
        p = predictions[column].to_numpy(float)
        bars = ax.barh(rows, p, left=left, height=0.7, color=COLOURS[label], label=label)
        words = [f"{label} {share:.0%}" if share > 0.2 else "" for share in p]
        ax.bar_label(bars, words, label_type="center", color="white")
        left += p
    ax.set_yticks(rows, names, parse_math=False, linespacing=1.3)
    ax.set(title=title, xlabel="probability", ylabel="sentence", xlim=(0, 1), ylim=(len(names) - 0.5, -0.5))
    ax.grid(False)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax
