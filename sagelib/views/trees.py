"""A tree from `Tree.to_networkx`, or one built by hand, as a hierarchy and as a matrix."""

from collections.abc import Container

import matplotlib.pyplot as plt
import networkx as nx
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from sagelib.views.lesson import glosses_in
from sagelib.views.theme import INK

FONT_SIZE, GAP, LEVEL_HEIGHT = 9, 14, 66  # points
PLAIN = {"boxstyle": "round,pad=0.3", "fc": "#f3f4f6", "ec": "#c9ced4"}
LIT = PLAIN | {"fc": "#ffe9a8", "ec": INK, "lw": 1.6}  # a heavy border too, so that colour is not the only sign


def plot_hierarchy(graph: nx.DiGraph, title: str, ax: Axes | None = None, highlight: Container[int] = ()) -> Axes:
    """Each word below its head, in a box with its relation and its gloss. A new figure is as wide as the tree needs."""
    labels, glosses = {}, glosses_in("".join(_word(graph, node) for node in sorted(graph) if node))
    for node in graph:
        relation = "".join(relation for _, _, relation in graph.in_edges(node, data="relation", default=""))
        word = _word(graph, node)
        labels[node] = f"{relation}\n{word}\n{glosses.get(word, '')}"
    positions, width = layout(graph, {node: _width(label) + GAP for node, label in labels.items()})
    levels = 1 + max(depth for _, depth in positions.values())

    ax = ax or plt.subplots(figsize=(max(width / 72 + 0.7, 4), levels * LEVEL_HEIGHT / 72 + 0.4))[1]
    # A line runs from the foot of one box to the top of another, and so never behind a third.
    ports = {(node, side): (x, y + 0.25 * side) for node, (x, y) in positions.items() for side in (1, -1)}
    lines = nx.Graph(((head, 1), (dependent, -1)) for head, dependent in graph.edges)
    nx.draw_networkx_edges(lines, ports, ax=ax, edge_color="#7f8a96", hide_ticks=False)
    for node, (x, y) in positions.items():
        box = LIT if node in highlight else PLAIN
        ax.text(x, y, labels[node], size=FONT_SIZE, ha="center", va="center", bbox=box, parse_math=False)
    ax.set(
        title=_title(graph, title),
        xlim=(0, width),
        ylim=(levels - 0.5, -0.5),
        xticks=[],
        yticks=range(levels),
        ylabel="depth",
    )
    ax.grid(False)
    sns.despine(ax=ax, left=True, bottom=True)
    return ax


def plot_adjacency(graph: nx.DiGraph, title: str, ax: Axes | None = None) -> Axes:
    """A filled cell where the row's word is the head of the column's."""
    nodes = sorted(graph)
    side = 1.6 + 0.3 * len(nodes)
    ax = ax or plt.subplots(figsize=(side, side))[1]
    words = [_word(graph, node) for node in nodes]
    matrix = nx.to_numpy_array(graph, nodes)
    style = {"cmap": ["#f3f4f6", INK], "cbar": False, "square": True, "linewidths": 2}
    sns.heatmap(matrix, vmin=0, vmax=1, xticklabels=False, yticklabels=False, ax=ax, **style)
    middles = [n + 0.5 for n in range(len(nodes))]
    ax.set_xticks(middles, words, rotation=90 if len(nodes) > 9 else 0, parse_math=False)
    ax.set_yticks(middles, words, parse_math=False)
    ax.set(title=_title(graph, title), xlabel="dependent", ylabel="head")
    return ax


def _title(graph: nx.DiGraph, title: str) -> str:
    return f"{title} (edited)" if graph.graph.get("edited") else title


def _word(graph: nx.DiGraph, node: int) -> str:
    return graph.nodes[node]["word"] if node else "Root"


def _width(label: str) -> float:
    font = FontProperties(size=FONT_SIZE)
    return max(text_to_path.get_text_width_height_descent(line, font, ismath=False)[0] for line in label.split("\n"))


def layout(graph: nx.DiGraph, widths: dict[int, float]) -> tuple[dict[int, tuple[float, int]], float]:
    """Each node's (x, depth), and the width of all. A subtree has a strip to itself, so no two boxes can meet."""
    strip: dict[int, float] = {}
    for node in nx.dfs_postorder_nodes(graph, 0):
        strip[node] = max(widths[node], sum(strip[child] for child in graph[node]))
    positions = {0: (strip[0] / 2, 0)}
    for node in nx.dfs_preorder_nodes(graph, 0):
        x, depth = positions[node]
        left = x - sum(strip[child] for child in graph[node]) / 2
        for child in sorted(graph[node]):
            positions[child] = (left + strip[child] / 2, depth + 1)
            left += strip[child]
    return positions, strip[0]
