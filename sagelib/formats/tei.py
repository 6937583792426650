"""Sentences and their nested entities, from the TEI files of the Song Biographies of Eminent Monks."""

import re
from collections.abc import Iterator
from itertools import pairwise
from xml.etree.ElementTree import Element

from sagelib.formats.text import Span

TYPES = {"persName": "PER", "placeName": "LOC", "date": "TIME", "roleName": "TITLE"}
BLOCKS = {"head", "p", "lg", "byline"}
NOT_TEXT = {"sic", "note", "linkGrp"}  # a misprint beside its correction, and the editors' apparatus


def sentences(element: Element) -> Iterator[tuple[str, list[Span]]]:
    """Each block is cut after 。？！ and any closing quotes, but never inside an entity."""
    if _name(element) in BLOCKS:
        text, spans = _text_and_spans(element, 0)
        ends = [match.end() for match in re.finditer("[。？！]+[」』”’]*", text)]
        cuts = {0, len(text), *(cut for cut in ends if not any(start < cut <= end for start, end, _ in spans))}
        for left, right in pairwise(sorted(cuts)):
            inside = sorted((start - left, end - left, kind) for start, end, kind in spans if left <= start < right)
            yield text[left:right], inside
    elif _name(element) not in NOT_TEXT:
        for child in element:
            yield from sentences(child)


def _text_and_spans(element: Element, start: int) -> tuple[str, set[Span]]:
    name, text, spans = _name(element), _solid(element.text), set()
    if name in NOT_TEXT:
        return "", set()
    for child in element:
        inner_text, inner_spans = _text_and_spans(child, start + len(text))
        text += inner_text + _solid(child.tail)
        spans |= inner_spans
    if name == "g" and not text:  # a character that Unicode lacks
        text = "〓"
    if name in TYPES and text:
        spans.add((start, start + len(text) - 1, TYPES[name]))
    return text, spans


def _solid(text: str | None) -> str:
    return "".join((text or "").split())


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]
