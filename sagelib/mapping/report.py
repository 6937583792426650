"""Metaphors for people to read: marked in their text, and as a table with a row for each."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import pandas as pd

from sagelib.corpora.sources import PLACE, has_positions, positions
from sagelib.errors import UserError
from sagelib.export import beside
from sagelib.formats import page
from sagelib.mapping.markers import marker_of
from sagelib.mapping.metaphors import KINDS, Metaphor
from sagelib.syntax.parsers import Parser
from sagelib.syntax.svg import safe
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
    """A row for each metaphor. Saved as a table and corrected, it can be read as training data.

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
        table.append((*places[row], *words, path, source.start_idx, target and target.start_idx))
    names = [*PLACE, "sentence", "source", "target", "kind", "score", "marker", "path", "source_start", "target_start"]
    others = rows.drop(
        columns=["text", "tree", "metaphors", "predicted", *PLACE * has_positions(rows)], errors="ignore"
    )
    others = others.iloc[[mention.row for mention in found]].reset_index(drop=True)
    return beside(pd.DataFrame(table, columns=names, dtype=object), others)


def arcs_between(tree: Tree, metaphor: Metaphor) -> list[int]:
    """The words on the path from the target's head word to the source's. With no target, the source's alone."""
    heads = [head_word(tree, start, end) for start, end, _ in metaphor.spans]
    return path_between(tree, heads[-1], heads[0])


def describe(tree: Tree, path: Sequence[int]) -> str:
    """Such as `笑声 ←nsubj─ 像 ─dobj→ 铃铛`. Each arrow runs from a head to its dependent."""
    steps = [tree.words[path[0] - 1]]
    for a, b in pairwise(path):
        arrow = f"←{tree.relations[a - 1]}─" if tree.heads[a - 1] == b else f"─{tree.relations[b - 1]}→"
        steps += [arrow, tree.words[b - 1]]
    return " ".join(steps)


def marked(rows: pd.DataFrame, column: str = "predicted", clickable: bool = False, glosses: Sequence[str] = ()) -> str:
    """The whole text as HTML. A click on a `clickable` mark reports its metaphor's position in `listed`."""
    marks, paragraphs = defaultdict[int, list[page.Mark]](list), defaultdict(list)
    for number, (row, _, metaphor) in enumerate(listed(rows, column), 1):
        marks[row] += _marks(metaphor, number, str(number - 1) if clickable else "")
    for row, ((paragraph, _), text) in enumerate(zip(positions(rows), rows["text"], strict=True)):
        paragraphs[paragraph].append(page.Piece(text, marks[row], row if clickable else None))
    return page.marked(paragraphs, glosses)


def counts(rows: pd.DataFrame) -> str:
    found = listed(rows)
    kinds = Counter(mention.metaphor.kind for mention in found)
    by_kind = ", ".join(f"{kind} {chinese} {kinds[kind]:,}" for kind, chinese in KINDS.items() if kinds[kind])
    totals = f"Metaphors: {len(found):,}, in {len({mention.row for mention in found}):,} of {len(rows):,} sentences."
    return f"{totals} By kind: {by_kind}." if found else totals


def to_html(rows: pd.DataFrame, title: str, threshold: float) -> str:
    """One page with the key, the counts, the marked text and a list, for rows that `predict` gave at this threshold."""
    places = positions(rows)
    lines = [
        [
            page.link(f"S{number}", number),
            *map(safe, [str(places[row][0]), m.target.text if m.target else "–", marker_of(text, m), m.source.text]),
            m.kind,
            f"{m.score:+.1f}",
        ]
        for number, (row, text, m) in enumerate(listed(rows), 1)
    ]
    header = ["no.", "¶", "target", "marker", "source", "kind", "score"]
    summary = f"{counts(rows)} A model marked them, at a threshold of {threshold:g}. Expect misses and errors."
    table = ["<h2>The metaphors</h2>", page.table(header, lines)] if lines else []
    return page.page(title, f"<p>{summary}</p>", KEY, marked(rows), *table)


def _marks(metaphor: Metaphor, number: int, click: str) -> Iterator[page.Mark]:
    source, target, kind, score = metaphor
    note = f"{target.text if target else '(no target)'} ← {source.text}: {kind}"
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
