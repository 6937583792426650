"""A text with its entities stacked above and below it, and the scores that they were read from."""

from collections.abc import Iterator, Sequence

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import SVG, display
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap, to_hex

from sagelib.formats.page import STYLE
from sagelib.formats.text import safe
from sagelib.ner import report
from sagelib.ner.entities import Entity
from sagelib.syntax import svg
from sagelib.syntax.svg import FAINT, INK, MARGIN, WORD_SIZE
from sagelib.views import markup

SCALE, FULL_COLOUR = LinearSegmentedColormap.from_list("scores", ["#a9bad3", "#ffffff", "#c2410c"]), 16
STEP, BAR, LABELS, LINE_LENGTH, CELL = 34, 19, 66, 22, 19  # pixels, but for the characters on a line


def span_diagram(text: str, gold: Sequence[Entity] | None, predicted: Sequence[Entity] | None = None) -> str:
    """True entities above the text and the model's below. Where both are given, ✗ marks one that the other lacks."""
    parts, y = [], float(MARGIN)
    for line in _lines(len(text), [*(gold or []), *(predicted or [])]):
        above, below = (_stack(entities or [], line) for entities in (gold, predicted))
        y += BAR * max([gold is not None, *above.values()])
        parts += [_bar(entity, line, y - BAR * level, predicted) for entity, level in above.items()]
        for n in line:
            x = LABELS + STEP * (n - line.start + 0.5)
            character = svg.box(x, y + 1, STEP - 2, 28, "#fff") + svg.text(text[n], x, y + 22, WORD_SIZE)
            parts.append(f'<g data-character="{n}">{character}</g>')
        parts += [_bar(entity, line, y + 13 + BAR * level, gold) for entity, level in below.items()]
        if predicted is not None:
            parts += [svg.text("gold" * (gold is not None), 34, y - 6, colour=FAINT)]
            parts += [svg.text("predicted", 34, y + 45, colour=FAINT)]
        y += 32 + BAR * max([predicted is not None, *below.values()]) + MARGIN
    return svg.canvas(text, LABELS + STEP * min(len(text), LINE_LENGTH) + MARGIN, y, parts)


def show_spans(
    text: str, gold: Sequence[Entity] | None, predicted: Sequence[Entity] | None = None, gloss: str | None = None
) -> None:
    if gloss:
        display(markup.static(markup.caption(text, gloss)))
    display(SVG(span_diagram(text, gold, predicted)))


def show_marked(rows: pd.DataFrame, column: str = "predicted") -> None:
    """Running text with its entities marked."""
    display(markup.static(f"<style>{STYLE}</style>{report.marked(rows, column)}"))


def score_map(text: str, kind: str, scores: np.ndarray, threshold: float) -> str:
    """One type's scores, as SVG. Each cell names its span, and shows its score if that is above the threshold."""
    left, top, shade = MARGIN + CELL, MARGIN + 2 * CELL + 4, CenteredNorm(halfrange=FULL_COLOUR)
    parts = [svg.text(f"{kind}: start ↓ end →", left + 44, MARGIN + 10, colour=FAINT)]
    for n, character in enumerate(text):
        parts.append(svg.text(character, left + CELL * (n + 0.5), top - 4, 13))
        parts.append(svg.text(character, left - CELL / 2, top + CELL * n + 13, 13))
    rows, columns = np.triu_indices(len(text))
    for i, j, colour in zip(rows.tolist(), columns.tolist(), SCALE(shade(scores[rows, columns])), strict=True):
        x, y = left + CELL * (j + 0.5), top + CELL * i
        score, cell = scores[i, j], svg.box(x, y, CELL - 1, CELL - 1, to_hex(colour))
        if score > threshold:
            cell = f'<g class="sage-found" stroke="{INK}">{cell}</g>{svg.text(f"{score:z.0f}", x, y + 13, 11)}'
        said = f"{score:+.1f}" if np.isfinite(score) else "holds the end of a sentence"
        parts.append(f'<g data-span="{i} {j}"><title>{safe(f"{text[i : j + 1]} as {kind}")}: {said}</title>{cell}</g>')
    return svg.canvas(kind, max(left + CELL * len(text), 130) + MARGIN, top + CELL * len(text) + MARGIN, parts)


def score_key() -> str:
    """The colours of `score_map`, as HTML."""
    steps = np.linspace(-FULL_COLOUR, FULL_COLOUR, 5)
    shades = [svg.Mark(to_hex(SCALE(0.5 + score / FULL_COLOUR / 2)), f"{score:+z.0f}") for score in steps]
    return markup.legend(
        [svg.Mark("", "Score, in logits:"), *shades, svg.Mark("", "A boxed cell is above the threshold.")]
    )


def plot_scores(text: str, types: Sequence[str], scores: np.ndarray) -> Sequence[Axes]:
    """A heatmap for each type, with the score written in where it is above 0."""
    columns = min(len(types), 4 if len(text) < 10 else 2)
    rows = -(-len(types) // columns)
    side = 0.9 + 0.24 * len(text)
    figure, grid = plt.subplots(rows, columns, figsize=(side * columns + 0.9, side * rows), squeeze=False)
    for ax in grid.flat[len(types) :]:
        ax.remove()
    for ax, kind, matrix in zip(figure.axes, types, scores, strict=True):
        notes = np.where(matrix > 0, np.char.mod("%.0f", matrix), "")
        style = {"cmap": SCALE, "vmin": -FULL_COLOUR, "vmax": FULL_COLOUR, "cbar": False, "square": True}
        ticks = {"xticklabels": list(text), "yticklabels": list(text)}
        sns.heatmap(matrix, mask=np.isinf(matrix), annot=notes, fmt="", linewidths=1, ax=ax, **style, **ticks)
        ax.set(title=kind, xlabel="last character, j", ylabel="first character, i")
        ax.tick_params(rotation=0, pad=0)
        ax.grid(False)
    axes = list(figure.axes)
    figure.colorbar(axes[0].collections[0], ax=axes, label="score", shrink=0.7, extend="both")
    return axes


def _lines(length: int, entities: Sequence[Entity]) -> Iterator[range]:
    """A line ends early to keep an entity whole, unless that would leave it less than half full."""
    inside, start = {at for entity in entities for at in range(entity.start_idx + 1, entity.end_idx + 1)}, 0
    while start < length:
        full = min(start + LINE_LENGTH, length)
        stop = next((at for at in range(full, start + LINE_LENGTH // 2, -1) if at not in inside), full)
        yield range(start, stop)
        start = stop


def _stack(entities: Sequence[Entity], line: range) -> dict[Entity, int]:
    """Shortest first, each entity on this line goes one level beyond the furthest that it overlaps."""
    levels, skyline = {}, dict.fromkeys(line, 0)
    on_line = (entity for entity in entities if entity.start_idx < line.stop and entity.end_idx >= line.start)
    for entity in sorted(on_line, key=lambda entity: len(entity.entity)):
        covered = range(max(entity.start_idx, line.start), min(entity.end_idx + 1, line.stop))
        levels[entity] = 1 + max(skyline[n] for n in covered)
        skyline |= dict.fromkeys(covered, levels[entity])
    return levels


def _bar(entity: Entity, line: range, y: float, others: Sequence[Entity] | None) -> str:
    start, end = max(entity.start_idx, line.start) - line.start, min(entity.end_idx + 1, line.stop) - line.start
    x, width = LABELS + STEP * (start + end) / 2, STEP * (end - start) - 2
    label = entity.type + ("✗" if others is not None and entity not in others else "")
    label = "… " * (entity.start_idx < line.start) + label + " …" * (entity.end_idx >= line.stop)  # it wraps
    size = max(6, min(11, int(11 * width / svg.text_width(label, 11))))
    bar = svg.box(x, y, width, BAR - 2, report.colour(entity.type)) + svg.text(label, x, y + 13, size, INK)
    title = safe(f"{entity.entity}: {entity.type}")
    return f'<g data-span="{entity.start_idx} {entity.end_idx}"><title>{title}</title>{bar}</g>'
