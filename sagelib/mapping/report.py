"""Metaphors for people to read: marked in their text, and as a table with a row for each."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import pandas as pd

from sagelib.corpora.rows import PLACE, are_corrected, headings, origin_of, own_cells, positions
from sagelib.errors import UserError
from sagelib.formats import page
from sagelib.formats.text import safe
from sagelib.mapping.formats import MENTIONS
from sagelib.mapping.markers import marker_of
from sagelib.mapping.metaphors import CATEGORIES, KINDS, Metaphor
from sagelib.syntax.parsers import Parser
from sagelib.syntax.tree import Tree, head_word, path_between

log = logging.getLogger(__name__)

KEY = page.key(
    [page.sample("mark", "source 喻体"), page.sample("u", "target 本体")],
    "The source S1 describes the target T1. A source stands alone where no target was found.",
)


class Mention(NamedTuple):
    row: int  # its sentence's position among the rows
    text: str
    metaphor: Metaphor


def listed(rows: pd.DataFrame, column: str = "predicted") -> list[Mention]:
    """In the order of the text, which gives them their numbers."""
    sentences = enumerate(zip(rows["text"], rows[column], strict=True))
    return [Mention(row, text, metaphor) for row, (text, metaphors) in sentences for metaphor in metaphors or []]


def mentions(rows: pd.DataFrame, parser: str = "auto", column: str = "predicted") -> pd.DataFrame:
    """Return a row for each metaphor. Saved as a table and corrected, it can be read as training data.

    Args:
        rows: as `predict` gives them.
        parser: for the dependency paths. A tree that a row has already wins over the parser's.
        column: `predicted`, or `metaphors` for the labels.
    """
    found, places = listed(rows, column), positions(rows)
    trees = _trees(rows, [mention for mention in found if mention.metaphor.target], parser)
    table: list[Sequence[Any]] = []
    for row, text, metaphor in found:
        source, target, kind, score = metaphor
        path = describe(trees[row], arcs_between(trees[row], metaphor)) if target and row in trees else None
        words = (text, source.text, target and target.text, kind, score and round(score, 2), marker_of(text, metaphor))
        starts = (source.start_idx, target and target.start_idx)
        table.append((*places[row], *words, path, metaphor.construction, metaphor.domain, *starts))
    names = [*PLACE, "sentence", "source", "target", "kind", "score", "marker", "path", *CATEGORIES]
    names += ["source_start", "target_start"]
    own = own_cells(rows, [mention.row for mention in found], ["tree", "metaphors"])
    return MENTIONS.beside(pd.DataFrame(table, columns=names, dtype=object), own)


def arcs_between(tree: Tree, metaphor: Metaphor) -> list[int]:
    """The words on the path from the target's head word to the source's. With no target, the source's alone."""
    heads = [head_word(tree, start, end) for start, end, _ in metaphor.spans]
    return path_between(tree, heads[-1], heads[0])


def describe(tree: Tree, path: Sequence[int]) -> str:
    """Such as `笑声 ←nsubj─ 像 ─obj→ 铃铛`. Each arrow runs from a head to its dependent."""
    steps = [tree.words[path[0] - 1]]
    for a, b in pairwise(path):
        arrow = f"←{tree.relations[a - 1]}─" if tree.heads[a - 1] == b else f"─{tree.relations[b - 1]}→"
        steps += [arrow, tree.words[b - 1]]
    return " ".join(steps)


def marked(rows: pd.DataFrame, column: str = "predicted", clickable: bool = False, glosses: Sequence[str] = ()) -> str:
    """The whole text as HTML. In a `clickable` one, a widget is told of clicks and selections."""
    marks, parts, places, texts = defaultdict[int, list[page.Mark]](list), [], positions(rows), list(rows["text"])
    for number, (row, _, metaphor) in enumerate(listed(rows, column), 1):
        marks[row] += _marks(metaphor, number, page.click_for(row, metaphor) if clickable else "")
    corrected = are_corrected(rows, column)
    for heading, own in groupby(range(len(rows)), headings(rows).__getitem__):
        paragraphs = defaultdict(list)
        for row in own:
            paragraphs[places[row][0]].append(
                page.Piece(texts[row], marks[row], row if clickable else None, corrected[row])
            )
        parts += [page.heading(heading), page.marked(paragraphs, glosses[: len(paragraphs)])]
        glosses = glosses[len(paragraphs) :]
    return "".join(parts)


def totals(rows: pd.DataFrame) -> str:
    found = listed(rows)
    return f"Metaphors: {len(found):,}, in {len({mention.row for mention in found}):,} of {len(rows):,} sentences."


def counts(rows: pd.DataFrame) -> str:
    parts, found = [totals(rows)], listed(rows)
    for name, chinese in {"kind": KINDS, **CATEGORIES}.items():
        values = Counter(filter(None, (getattr(mention.metaphor, name) for mention in found)))
        each = (" ".join(filter(None, [x, chinese.get(x), f"{count:,}"])) for x, count in values.most_common())
        if values:
            parts.append(f"By {name}: {', '.join(each)}.")
    return " ".join(parts)


def to_html(rows: pd.DataFrame, title: str = "", threshold: float | None = None) -> str:
    """Return one page with the counts, the marked text and a list. The rows know their name and threshold."""
    corrected = are_corrected(rows)
    places = [f"{name} {place[0]}".strip() for name, place in zip(headings(rows), positions(rows), strict=True)]
    lines = [
        [
            page.link(f"S{number}", number),
            *map(safe, [places[row], m.target.text if m.target else "–", marker_of(text, m), m.source.text]),
            *map(safe, [m.kind, m.construction or "", m.domain or ""]),
            "✎" * corrected[row] if m.score is None else f"{m.score:+.1f}",
        ]
        for number, (row, text, m) in enumerate(listed(rows), 1)
    ]
    header = ["no.", "¶", "target", "marker", "source", "kind", *CATEGORIES, "score"]
    threshold = rows.attrs.get("threshold") if threshold is None else threshold
    summary = f"{safe(counts(rows))} {page.caution(threshold, sum(corrected))}"
    table = ["<h2>The metaphors</h2>", page.table(header, lines)] if lines else []
    return page.page(title or origin_of(rows) or "Metaphors", f"<p>{summary}</p>", KEY, marked(rows), *table)


def _marks(metaphor: Metaphor, number: int, click: str) -> Iterator[page.Mark]:
    source, target, kind, score = metaphor
    note = f"{target.text if target else '(no target)'} ← {source.text}: {kind}"
    note += "".join(f", {name} {value}" for name in CATEGORIES if (value := getattr(metaphor, name)))
    note += "" if score is None else f", score {score:+.1f}"
    here, there = f"S{number}", f"T{number}"
    yield page.Mark(source.start_idx, source.end_idx, "mark", here, there if target else here, note, click)
    if target:
        yield page.Mark(target.start_idx, target.end_idx, "u", there, here, note, click)


def _trees(rows: pd.DataFrame, found: list[Mention], parser: str) -> dict[int, Tree]:
    """By row. A table without its paths is still worth having, so a missing parser is only a warning."""
    own = list(rows["tree"]) if "tree" in rows else []
    trees = {row: tree for row, tree in enumerate(own) if isinstance(tree, Tree)}
    texts, chosen = {row: text for row, text, _ in found if row not in trees}, Parser.named(parser)
    try:
        trees |= zip(texts, chosen.parse(list(texts.values())), strict=True)
    except UserError as error:
        log.warning("The dependency paths are left empty: %s", error)
    return trees
