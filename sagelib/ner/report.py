"""Entities for people and other programs: marked in their text, as a table of mentions, and as TEI or brat."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sagelib import paths
from sagelib.corpora.rows import PLACE, are_corrected, headings, names_in, origin_of, own_cells, positions
from sagelib.errors import UserError
from sagelib.formats import brat, page, tei
from sagelib.formats.text import Span, safe
from sagelib.ner.contexts import context_of
from sagelib.ner.corpus import in_sentences
from sagelib.ner.entities import Entity, moved, places
from sagelib.ner.formats import MENTIONS
from sagelib.storage.outputs import write_outputs

TYPE_COLOURS = {"PER": "#f6c9a8", "LOC": "#bfe3d0", "TIME": "#bcdcf5"}
TYPE_COLOURS |= dict.fromkeys(["JOB", "OFI", "TITLE"], "#d8cdf0")
OTHER_TYPE = "#ebe3b5"
MEANINGS = {
    "PER": "person 人名",
    "LOC": "place 地名",
    "TIME": "time 時間",
    "TITLE": "honorific 稱號",
    "ORG": "organisation 機構",
    **dict.fromkeys(["JOB", "OFI"], "office 官職"),
    **dict.fromkeys(["BOO", "BOOK"], "book 書名"),
}


class Sentence(NamedTuple):
    row: int  # the position of the row that it was cut from
    chapter: str  # with its file, where there are several
    paragraph: object
    offset: object
    text: str
    scores: dict[Entity, float | None]  # its entities, in order
    is_corrected: bool


def mentions(rows: pd.DataFrame, column: str = "predicted", chapter: str = "", blanks: bool = False) -> pd.DataFrame:
    """Return a row for each mention. Saved as a table and corrected, it can be read as training data.

    Args:
        rows: as `predict` gives them.
        column: `predicted`, or `entities` for the labels.
        chapter: for rows that name none; by default, the name of their file.
        blanks: whether a sentence with no entity gets a row too, in which to type one that was missed.
    """
    table: list[Sequence[object]] = []
    origins: list[int] = []
    files = [Path(file or origin_of(rows)).stem for file in names_in(rows, "file")]
    chapters = [name or chapter or file for name, file in zip(names_in(rows, "chapter"), files, strict=True)]
    for row, _, paragraph, offset, text, scores, _ in sentences_of(rows, column):
        found: list[Sequence[object]] = [
            (e.entity, e.type, x and round(x, 2), context_of(text, *e[:2])) for e, x in scores.items()
        ]
        for cells in found or [(None,) * 4] * blanks:
            table.append((chapters[row], text, *cells, paragraph, offset))
            origins.append(row)
    names = ["chapter", "sentence", "entity", "type", "score", "context", *PLACE]
    own = own_cells(rows, origins, ["entities", "chapter"])
    return MENTIONS.beside(pd.DataFrame(table, columns=names, dtype=object), own)


def marked(rows: pd.DataFrame, column: str = "predicted", clickable: bool = False) -> str:
    """The key and the whole text, as HTML. In a `clickable` one, a widget is told of clicks and selections."""
    return _marked(list(sentences_of(rows, column, whole=clickable)), is_page=False, clickable=clickable)


def to_html(rows: pd.DataFrame, title: str = "", threshold: float | None = None) -> str:
    """One page with the counts, the marked text and an index. The rows know their name and threshold."""
    threshold = rows.attrs.get("threshold") if threshold is None else threshold
    sentences, index = list(sentences_of(rows, "predicted")), defaultdict(list)
    for number, (sentence, entity) in enumerate(((s, e) for s in sentences for e in s.scores), 1):
        index[entity.type, entity.entity].append((sentence.paragraph, f"M{number}"))
    lines = []
    for (kind, name), found in sorted(index.items(), key=lambda item: (item[0][0] != "PER", item[0][0], -len(item[1]))):
        links = (page.link(next(group)[1], paragraph) for paragraph, group in groupby(found, lambda pair: pair[0]))
        entry = f'<span lang="zh" id="{safe(f"{kind}-{name}")}">{safe(name)}</span>'
        lines.append([entry, safe(kind), f"{len(found):,}", ", ".join(links)])
    summary = (
        f"Mentions: {sum(map(len, index.values())):,}, of {len(index):,} names, in {len(sentences):,} sentences. "
        f"{page.caution(threshold, sum(sentence.is_corrected for sentence in sentences))}"
    )
    table = ["<h2>Index</h2>", page.table(["name", "type", "mentions", "paragraphs"], lines)] if lines else []
    return page.page(
        title or origin_of(rows) or "Entities", f"<p>{summary}</p>", _marked(sentences, is_page=True), *table
    )


def write_annotated(rows: pd.DataFrame, path: str | os.PathLike[str], column: str = "predicted") -> None:
    """Save the texts with their entities and their split, as TEI (.xml) or brat (.ann, with its .txt)."""
    path, origin, texts, splits = paths.expanded(path), origin_of(rows), list(rows["text"]), names_in(rows, "split")
    spans: list[list[Span]] = [[entity[:3] for entity in entities or []] for entities in rows[column]]
    corrected = are_corrected(rows, column)
    if path.suffix.lower() == ".ann":
        write_outputs(brat.files(path, texts, spans, splits, corrected, origin.files))
    elif path.suffix.lower() == ".xml":
        paragraphs = (paragraph for paragraph, _ in positions(rows))
        passages = map(tei.Passage, headings(rows), paragraphs, texts, spans, splits, corrected)
        credit = "A model marked the entities." if column == "predicted" else "The entities are the source's own."
        write_outputs({path: tei.document(origin or path.stem, passages, credit)})
    else:
        raise UserError(f"{path}: annotated text is saved as .xml or .ann")


def sentences_of(rows: pd.DataFrame, column: str, whole: bool = False) -> Iterator[Sentence]:
    """With `whole`, no row is cut."""
    columns = zip(headings(rows), positions(rows), rows["text"], rows[column], are_corrected(rows, column), strict=True)
    for row, (name, (paragraph, first), text, entities, is_corrected) in enumerate(columns):
        score_of = getattr(entities, "scores", {})
        for offset, sentence, own in [(0, text, entities or [])] if whole else in_sentences(text, entities or []):
            own_scores = dict(zip(own, map(score_of.get, moved(own, offset)), strict=True))
            start = first + offset if isinstance(first, int) else first  # a table's own column may hold anything
            yield Sentence(row, name, paragraph, start, sentence, own_scores, is_corrected)


def _marked(sentences: list[Sentence], is_page: bool, clickable: bool = False) -> str:
    """On a page, each chapter has a heading, and each label leads to the index."""
    parts, number, types, has_inner = [], 0, Counter[str](), False
    for chapter, own in groupby(sentences, lambda sentence: sentence.chapter):
        paragraphs = defaultdict(list)
        for sentence in own:
            marks = []
            for entity, place in places(sentence.scores).items():
                mark = _mark(entity, place.depth > 0, sentence.scores[entity], number := number + 1)
                click = page.click_for(sentence.row, entity) if clickable else ""
                marks.append(mark if is_page else mark._replace(link=mark.name, click=click))
                types[entity.type] += 1
                has_inner |= place.depth > 0
            row = sentence.row if clickable else None
            paragraphs[sentence.paragraph].append(page.Piece(sentence.text, marks, row, sentence.is_corrected))
        parts += [page.heading(chapter if is_page else ""), page.marked(paragraphs)]
    samples = [page.sample("mark", f"{kind} {MEANINGS.get(kind, '')}", colour(kind)) for kind, _ in types.most_common()]
    return page.key(samples, "A dashed line marks a name inside another." * has_inner) + "".join(parts)


def _mark(entity: Entity, is_inner: bool, score: float | None, number: int) -> page.Mark:
    start, end, kind, name = entity
    note = f"{name}: {kind}" + ("" if score is None else f", score {score:+.1f}")
    element = "u" if is_inner else "mark"
    return page.Mark(start, end, element, kind, f"{kind}-{name}", note, name=f"M{number}", colour=colour(kind))


def colour(kind: str) -> str:
    return TYPE_COLOURS.get(kind, OTHER_TYPE)
