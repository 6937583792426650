"""The arc diagram: a tree in, a self-contained SVG out."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping
from html import escape
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from sagelib.syntax.graph import Edge, to_graph

if TYPE_CHECKING:
    from sagelib.syntax.tree import Tree

WORD_SIZE, LABEL_SIZE, LEVEL_HEIGHT, MARGIN = 19, 12, 24, 12  # pixels
FOOT = 9  # an arc leaves its head this far from the middle, clear of the arrow that arrives there
FONTS = "'Noto Sans CJK SC','PingFang SC','Microsoft YaHei',sans-serif"
INK, LINE, FAINT = "#1c2430", "#35608f", "#5f6b7a"


def arc_diagram(tree: Tree, glosses: Mapping[str, str] | None = None) -> str:
    """Words on a line with their tags and glosses below, and above them an arrow from each head to its dependent."""
    graph = to_graph(tree)
    words = ["Root", *graph.nodes[1:]]
    tags = ["" if tag == "_" else tag for tag in ("_", *tree.tags)]
    meanings = [(glosses or {}).get(word, "") for word in graph.nodes]
    columns = list(zip(words, tags, meanings, strict=True))
    widths = [max(_width(word, WORD_SIZE), *(_width(s, LABEL_SIZE) for s in small)) + 18 for word, *small in columns]
    levels = _stack(graph.arcs)
    x = _centres(widths, list(levels))
    baseline = MARGIN + max(levels.values()) * LEVEL_HEIGHT + 6
    width, height = round(x[-1] + widths[-1] / 2 + MARGIN), baseline + (59 if any(meanings) else 42) + MARGIN

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'role="img" font-family="{FONTS}" text-anchor="middle"><title>{_escape(tree.text)}</title>',
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>',  # legible on a dark page too
    ]
    for arc, level in levels.items():
        way = 1 if arc.target > arc.source else -1
        start, end, top = x[arc.source] + way * FOOT, x[arc.target], baseline - level * LEVEL_HEIGHT
        parts += [
            f'<path d="M{start:.0f} {baseline}V{top + 8}q0 -8 {8 * way} -8H{end - 8 * way:.0f}'
            f'q{8 * way} 0 {8 * way} 8V{baseline - 6}" fill="none" stroke="{LINE}" stroke-width="1.3"/>',
            f'<path d="M{end:.0f} {baseline}l-4 -8h8z" fill="{LINE}"/>',
            _text(arc.relation, (start + end) / 2, top - 4, LABEL_SIZE, LINE),
        ]
    for node, (word, tag, meaning) in enumerate(columns):
        parts.append(_text(word, x[node], baseline + 22, WORD_SIZE, INK if node else FAINT))
        parts.append(_text(tag, x[node], baseline + 41, LABEL_SIZE, FAINT))
        parts.append(_text(meaning, x[node], baseline + 58, LABEL_SIZE, INK))
    return "".join(parts) + "</svg>"


def _stack(arcs: list[Edge]) -> dict[Edge, int]:
    """Shortest first, each arc goes one level above the highest that it overlaps."""
    levels: dict[Edge, int] = {}
    skyline = [0] * len(arcs)  # the highest level so far over the gap after each node
    for arc in sorted(arcs, key=lambda arc: abs(arc.source - arc.target)):
        left, right = sorted((arc.source, arc.target))
        levels[arc] = max(skyline[left:right]) + 1
        skyline[left:right] = [levels[arc]] * (right - left)
    return levels


def _centres(widths: list[float], arcs: list[Edge]) -> list[float]:
    """Words as close as they fit, moved apart only where an arc is too short for its label."""
    gaps = [(left + right) / 2 for left, right in pairwise(widths)]
    for arc in arcs:
        left, right = sorted((arc.source, arc.target))
        lack = max(0, _width(arc.relation, LABEL_SIZE) + FOOT + 12 - sum(gaps[left:right]))
        gaps[left:right] = [gap + lack / (right - left) for gap in gaps[left:right]]
    return list(accumulate(gaps, initial=MARGIN + widths[0] / 2))


def _width(text: str, size: int) -> float:
    return size * sum(1 if unicodedata.east_asian_width(c) in "WFA" else 0.7 if c.isupper() else 0.58 for c in text)


def _text(text: str, x: float, y: float, size: int, colour: str) -> str:
    return f'<text x="{x:.0f}" y="{y}" font-size="{size}" fill="{colour}">{_escape(text)}</text>' if text else ""


def _escape(text: str) -> str:
    """Markup becomes text, and a code that XML forbids shows as the replacement character."""
    return escape(re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "\ufffd", text))
