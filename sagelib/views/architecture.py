"""The picture of SaGE's two branches."""

from itertools import pairwise

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch

from sagelib.views.theme import INK

# name: (x, y, title, what comes out, fill)
BOXES = {
    "text": (0, 1, "a sentence", "n characters", "#eef0f3"),
    "encoder": (1, 2, "(1) encoder", "n × 768", "#dff1ea"),
    "layer": (2, 2, "(2) Transformer layer", "n × 768", "#dff1ea"),
    "x_sem": (3, 2, "(3, 4) mean, linear", "x_sem: 64", "#dff1ea"),
    "parser": (1, 0, "parser", "m words and Root", "#f7e6ef"),
    "gcn": (2, 0, "(5, 6) GCN, 3 layers", "(m + 1) × 64", "#f7e6ef"),
    "x_syn": (3, 0, "(7) mean", "x_syn: 64", "#f7e6ef"),
    "classes": (4, 1, "(8) join, linear", "literal, verb, noun", "#eef0f3"),
}
PATHS = [["text", "encoder", "layer", "x_sem", "classes"], ["text", "parser", "gcn", "x_syn", "classes"]]


def plot_architecture(ax: Axes | None = None) -> Axes:
    ax = ax or plt.subplots(figsize=(9.5, 2.9))[1]
    patches = {}
    for name, (x, y, title, shape, fill) in BOXES.items():
        patches[name] = FancyBboxPatch((x - 0.39, y - 0.36), 0.78, 0.72, "round,pad=0.03", fc=fill, ec=INK, lw=0.8)
        ax.add_patch(patches[name])
        ax.text(x, y + 0.14, title, ha="center", va="center")
        ax.text(x, y - 0.18, shape, ha="center", va="center", size="small", color="#55606e")
    for path in PATHS:
        for start, end in pairwise(path):
            bend = "angle,angleA=90,angleB=0" if start == "text" else "angle,angleA=0,angleB=90"
            style = {"arrowstyle": "-|>", "color": INK, "patchA": patches[start], "patchB": patches[end]}
            style["connectionstyle"] = "arc3" if BOXES[start][1] == BOXES[end][1] else bend
            ax.annotate("", BOXES[end][:2], BOXES[start][:2], arrowprops=style)
    ax.text(2, 1.38, "semantic branch: what the words mean here", ha="center", va="center", color="#00694d")
    ax.text(2, 0.62, "syntax branch: which word depends on which", ha="center", va="center", color="#9c3d71")
    ax.set(title="SaGE. Numbers in brackets are the paper's equations", xlim=(-0.5, 4.5), ylim=(-0.5, 2.5))
    ax.set_axis_off()
    return ax
