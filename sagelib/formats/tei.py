"""Texts and their nested entities in TEI, read and written. docs/formats.md lists the elements."""

import logging
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple
from xml.etree.ElementTree import Element

from sagelib.errors import UserError, excerpt
from sagelib.formats.text import MISSING, NOT_XML, Span, is_blank, safe, without

log = logging.getLogger(__name__)

NAMESPACE = "http://www.tei-c.org/ns/1.0"
TYPES = {"persName": "PER", "placeName": "LOC", "date": "TIME", "roleName": "TITLE"}
ALL_TYPES = TYPES | {"orgName": "ORG", "title": "BOOK", "geogName": "LOC"}
OFFICES = ("OFI", "JOB")  # a roleName with this as its type
BLOCKS = {"head", "p", "lg", "byline", "ab", "app"}
LINES = {"l", "item", "cell", "head", "p"}  # inside a block, each stays apart from its neighbours
NOT_TEXT = {
    *("teiHeader", "standOff", "facsimile", "note", "linkGrp", "listApp", "del", "fw", "wit", "witDetail"),  # apparatus
    *("rt", "desc", "figDesc", "index"),  # the pinyin over a character, and the editors' own words
    *("mulu", "docNumber"),  # CBETA's table of contents, which repeats each heading
}
NOT_CHOSEN = {"sic", "orig", "abbr", "rdg", "rdgGrp"}  # of several readings, unless there is no other
LAYOUT = r"(?<![!-~\s])\s+|(?<=\s)\s+|\s(?!\s*[!-~])"  # all whitespace but one space between two Latin words
SPACE = "{http://www.w3.org/XML/1998/namespace}space"
BY_A_PERSON = ' resp="#corrector"'
CORRECTOR = '<respStmt xml:id="corrector"><resp>corrected the entities</resp><name>a person</name></respStmt>'
SENTENCE = ""  # the type under which an s or a line of verse is gathered with the entities

Divisions = dict[str, str]  # the `n` of each element around a block, by its type, such as chapter or split


class Passage(NamedTuple):
    chapter: str
    paragraph: object
    text: str
    spans: Sequence[Span]
    split: str = ""
    is_corrected: bool = False


def is_tei(root: Element) -> bool:
    return root.tag.startswith(f"{{{NAMESPACE}}}") or root.tag in ("TEI", "TEI.2", "teiCorpus")


def passages(root: Element) -> Iterator[Passage]:
    """Each block, such as a paragraph, or else each s that it is divided into."""
    for number, (divisions, text, spans) in enumerate(_blocks(root, {}, False), 1):
        chapter, split = divisions.get("chapter", ""), divisions.get("split", "")
        edges = [edge for start, end, kind in spans if kind == SENTENCE for edge in (start, end + 1)]
        yield from (Passage(chapter, number, *piece, split) for piece in _pieces(text, spans, edges))


def sentences(root: Element) -> Iterator[tuple[str, list[Span]]]:
    """As the corpus song-gaoseng-zhuan is split: after 。？！ and any closing quotes."""
    for _, text, spans in _blocks(root, {}, False):
        yield from _pieces(text, spans, [match.end() for match in re.finditer("[。？！]+[」』”’]*", text)])


def document(title: str, parts: Iterable[Passage], origin: str) -> str:
    """A whole TEI file. Passages of one paragraph become its sentences. `origin` says who marked the entities."""
    body = []
    for chapter, in_chapter in groupby(parts, lambda part: part.chapter):
        body.append(f'<div type="chapter" n="{safe(chapter)}">' if chapter else "<div>")
        runs = [(split, _paragraphs(own)) for split, own in groupby(in_chapter, lambda part: part.split)]
        for split, paragraphs in runs:
            division = f'<div type="split" n="{safe(split)}">' if split else "<div>"
            body += [division, *paragraphs, "</div>"] if split or len(runs) > 1 else paragraphs
        body.append("</div>")
    lines = "\n".join(body)
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="{NAMESPACE}">
<teiHeader><fileDesc>
<titleStmt><title>{safe(title)}</title>{CORRECTOR * (BY_A_PERSON in lines)}</titleStmt>
<publicationStmt><p>Unpublished.</p></publicationStmt>
<sourceDesc><p>{safe(origin)}</p></sourceDesc>
</fileDesc></teiHeader>
<text xml:lang="zh"><body>
{lines}
</body></text>
</TEI>
"""


def _paragraphs(parts: Iterable[Passage]) -> list[str]:
    lines = []
    for paragraph, own in groupby(parts, lambda part: part.paragraph):
        pieces = [(BY_A_PERSON * part.is_corrected, _marked(part)) for part in own]
        is_divided = len(pieces) > 1 or pieces[0][0]
        inner = "".join(f"<s{credit}>{piece}</s>" for credit, piece in pieces) if is_divided else pieces[0][1]
        lines.append(f'<p n="{safe(str(paragraph))}" xml:space="preserve">{inner}</p>')
    return lines


def _blocks(element: Element, divisions: Divisions, preserve: bool) -> Iterator[tuple[Divisions, str, list[Span]]]:
    """Any element that holds text of its own counts as a block, so that no text is skipped."""
    if _is_apparatus(element):
        return
    name = _name(element)
    preserve = element.get(SPACE, "preserve" * preserve) == "preserve"
    own_text = "".join(filter(None, [element.text, *(child.tail for child in element)]))
    if name in BLOCKS or not is_blank(own_text) or _type(element) is not None or any(map(_type, element)):
        text, spans = _text_and_spans(element)
        layout = [] if preserve else [at for match in re.finditer(LAYOUT, text) for at in range(*match.span())]
        text, kept = without(text, spans, layout)
        yield divisions, text if preserve else re.sub(r"\s", " ", text), kept
    else:
        if {"type", "n"} <= element.attrib.keys():
            divisions = divisions | {element.attrib["type"]: element.attrib["n"]}
        for child in element:
            yield from _blocks(child, divisions, preserve)


def _text_and_spans(block: Element) -> tuple[str, set[Span]]:
    characters: list[str] = []
    spans: set[Span] = set()

    def read(element: Element) -> None:
        name, start = _name(element), len(characters)
        characters.extend(element.text or "")
        children = [child for child in element if not _is_apparatus(child)]
        if name in ("choice", "app", "rdgGrp"):
            children = sorted(children, key=lambda child: _name(child) in NOT_CHOSEN)[:1]
        chosen = set() if name == "gap" else set(children)
        for child in element:
            if child in chosen:
                read(child)
            characters.extend(child.tail or "")
        if name in ("g", "gap", "unclear") and is_blank("".join(characters[start:])):
            characters.append(MISSING)
        if name == "caesura" and start:  # between the halves of a line of verse
            spans.add((0, start - 1, SENTENCE))
        if (kind := SENTENCE if name in LINES else _type(element)) is not None and len(characters) > start:
            spans.add((start, len(characters) - 1, kind))

    read(block)
    return "".join(characters), spans


def _is_apparatus(element: Element) -> bool:
    """Return whether this is the editors' work, and no part of the text. CBETA gathers its own at the back."""
    name = _name(element)
    is_at_the_back = name == "div" and re.fullmatch("apparatus|tt|.+-notes", element.get("type", ""))
    is_elsewhere = (name == "app" and "from" in element.attrib) or (name == "t" and element.get("place") == "foot")
    return bool(name in NOT_TEXT or is_at_the_back or is_elsewhere)


def _pieces(text: str, spans: list[Span], edges: list[int]) -> Iterator[tuple[str, list[Span]]]:
    """A block is never cut inside an entity."""
    entities = sorted(span for span in spans if span[2] != SENTENCE)
    inside = {at for start, end, _ in entities for at in range(start + 1, end + 1)}
    for left, right in pairwise(sorted({0, len(text), *edges} - inside)):
        if not is_blank(text[left:right]):
            own = entities[bisect_left(entities, (left,)) : bisect_left(entities, (right,))]
            yield text[left:right], [(start - left, end - left, kind) for start, end, kind in own]


def _type(element: Element) -> str | None:
    name, kind = _name(element), element.get("type", "")
    if name in ("name", "rs"):
        return kind or None
    if name == "roleName" and kind in OFFICES:
        return kind
    return SENTENCE if name == "s" else ALL_TYPES.get(name)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _marked(passage: Passage) -> str:
    """Of two spans that cross, the one that starts first is kept."""
    _, paragraph, text, spans, *_ = passage
    if re.search(NOT_XML, text):
        raise UserError(f"paragraph {paragraph}: {excerpt(text)} holds a control code, which XML cannot; remove it")
    before, after, still_open = [""] * len(text), [""] * len(text), list[Span]()
    for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1], span[2])):
        still_open = [span for span in still_open if span[1] >= start]
        if still_open and (other := still_open[-1])[1] < end:
            log.warning(
                "Paragraph %s: %s (%s) crosses %s (%s). TEI cannot nest them, so it is left unmarked. brat keeps both.",
                *(paragraph, text[start : end + 1], kind, text[other[0] : other[1] + 1], other[2]),
            )
            continue
        still_open.append((start, end, kind))
        opening = _tag(kind)
        before[start] += f"<{opening}>"
        after[end] = f"</{opening.split()[0]}>{after[end]}"
    return "".join(map("".join, zip(before, map(safe, text), after, strict=True))).replace("\r", "&#13;")


def _tag(kind: str) -> str:
    plain = next((name for name, own in ALL_TYPES.items() if own == kind), None)
    return plain or f'{"roleName" if kind in OFFICES else "name"} type="{safe(kind)}"'
