"""The arc diagram: a tree in, a self-contained SVG out."""

from collections.abc import Mapping
from itertools import accumulate, pairwise
from typing import NamedTuple

from sagelib.syntax import svg
from sagelib.syntax.svg import FAINT, INK, LINE, MARGIN, WORD_SIZE, Drawable, Marks, text_width

LEVEL_HEIGHT, LINE_HEIGHT = 24, 17  # pixels
FOOT = 9  # an arc leaves its head this far from the middle, clear of the arrow that arrives there


class Arc(NamedTuple):
    source: int  # the head
    target: int


def arc_diagram(tree: Drawable, glosses: Mapping[str, str] | None = None, marks: Marks | None = None) -> str:
    """Words on a line with their tags and glosses below, and above them an arrow from each head to its dependent."""
    words = ["Root", *tree.words]
    rows = [["" if tag == "_" else tag for tag in tree.tags], [(glosses or {}).get(word, "") for word in tree.words]]
    rows = [["", *row] for row in rows if any(row)]
    widths = [
        max([text_width(word, WORD_SIZE), *map(text_width, small)]) + 18
        for word, *small in zip(words, *rows, strict=True)
    ]
    if marks is not None:  # notes get a row, but no width, so that the words stay put as they come and go
        rows.append([marks.words[node].note if node in marks.words else "" for node in range(len(words))])
    marks = marks or Marks()
    levels = _stack([Arc(head, word) for word, head in enumerate(tree.heads, 1)])
    labels = {arc: svg.arc_label(tree, arc.target, marks) for arc in levels}
    x = _centres(widths, labels)
    baseline, depth = MARGIN + max(levels.values()) * LEVEL_HEIGHT + 6, 30 + LINE_HEIGHT * len(rows)

    parts = []
    for node, word in enumerate(words):
        fill = marks.words[node].colour if node in marks.words else "#fff"
        ground = svg.box(x[node], baseline + 2, widths[node] - 2, depth, fill)
        small = [svg.text(row[node], x[node], baseline + 41 + LINE_HEIGHT * n) for n, row in enumerate(rows)]
        large = svg.text(word, x[node], baseline + 22, WORD_SIZE, INK if node else FAINT)
        parts.append(svg.word_group(node, ground, large, *small))
    for arc, level in levels.items():
        way, mark = 1 if arc.target > arc.source else -1, marks.arcs.get(arc.target)
        start, end, top = x[arc.source] + way * FOOT, x[arc.target], baseline - level * LEVEL_HEIGHT
        line = (
            f'<path d="M{start:.0f} {baseline}V{top + 8}q0 -8 {8 * way} -8H{end - 8 * way:.0f}'
            f'q{8 * way} 0 {8 * way} 8V{baseline - 6}" {svg.stroke(mark)}/>'
        )
        arrow = f'<path d="M{end:.0f} {baseline}l-4 -8h8z" fill="{LINE}"/>'
        label = svg.text(labels[arc], (start + end) / 2, top - 5, colour=LINE)
        parts.append(svg.arc_group(tree, arc.target, line, arrow, label))
    return svg.document(tree, x[-1] + widths[-1] / 2 + MARGIN, baseline + depth + 8, parts)


def _stack(arcs: list[Arc]) -> dict[Arc, int]:
    """Shortest first, each arc goes one level above the highest that it overlaps."""
    levels: dict[Arc, int] = {}
    skyline = [0] * len(arcs)  # the highest level so far over the gap after each node
    for arc in sorted(arcs, key=lambda arc: abs(arc.source - arc.target)):
        left, right = sorted((arc.source, arc.target))
        levels[arc] = max(skyline[left:right]) + 1
        skyline[left:right] = [levels[arc]] * (right - left)
    return levels


def _centres(widths: list[float], labels: dict[Arc, str]) -> list[float]:
    """Words as close as they fit, moved apart only where an arc is too short for its label."""
    gaps = [(left + right) / 2 for left, right in pairwise(widths)]
    for arc, label in labels.items():
        left, right = sorted((arc.source, arc.target))
        lack = max(0, text_width(label) + FOOT + 12 - sum(gaps[left:right]))
        gaps[left:right] = [gap + lack / (right - left) for gap in gaps[left:right]]
    return list(accumulate(gaps, initial=MARGIN + widths[0] / 2))
