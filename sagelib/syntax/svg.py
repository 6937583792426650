"""The pieces that every drawing of a tree is made of. All text is escaped here."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from sagelib.formats.text import safe
from sagelib.syntax.relations import meanings

WORD_SIZE, LABEL_SIZE, MARGIN = 19, 12, 12  # pixels
FONTS = "'Noto Sans CJK SC','PingFang SC','Microsoft YaHei',sans-serif"
INK, LINE, FAINT = "#1c2430", "#35608f", "#5f6b7a"


@dataclass(frozen=True)
class Drawable(Protocol):
    """What a drawing reads of a `Tree`. A tree draws itself, so the drawings cannot import its class."""

    text: str
    words: tuple[str, ...]
    heads: tuple[int, ...]
    relations: tuple[str, ...]
    tags: tuple[str, ...]
    scheme: str | None
    edited: bool


class Mark(NamedTuple):
    """How to light up a word or an arc. The note says in text what the colour says."""

    colour: str
    note: str = ""


class Marks(NamedTuple):
    words: Mapping[int, Mark] = {}  # by the word's number; 0 is Root
    arcs: Mapping[int, Mark] = {}  # by the number of the arc's dependent
    legend: Sequence[Mark] = ()  # what each colour means; one with no colour is a remark


def canvas(label: str, width: float, height: float, parts: Iterable[str]) -> str:
    """A whole SVG on its own white ground, so that it is legible on a dark page too."""
    width, height = round(width), round(height)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'aria-label="{safe(label)}" font-family="{FONTS}" text-anchor="middle">'
        f'<rect width="{width}" height="{height}" rx="6" fill="#fff"/>{"".join(parts)}</svg>'
    )


def document(tree: Drawable, width: float, height: float, parts: Iterable[str], legend: Sequence[Mark] = ()) -> str:
    """A tree's drawing, with its legend below. An edited tree says so."""
    parts = list(parts)
    for colour, meaning in [*legend, *[Mark("", "✎ edited")] * tree.edited]:
        left = MARGIN + 20 * bool(colour)
        swatch = box(MARGIN + 7, height - 1, 14, 13, colour) if colour else ""
        parts += [swatch, f'<g text-anchor="start">{text(meaning, left, height + 10, colour=FAINT)}</g>']
        width, height = max(width, left + text_width(meaning) + MARGIN), height + 18
    return canvas(tree.text, width, height, parts)


def word_group(node: int, *parts: str) -> str:
    return f'<g data-click="word {node}">{"".join(parts)}</g>'


def arc_group(tree: Drawable, word: int, *parts: str) -> str:
    """The arc that ends at `word`, with its relation's meaning on hover."""
    relation = tree.relations[word - 1]
    meaning = meanings(tree.scheme).get(relation, "not in the glossary")
    return f'<g data-click="arc {word}"><title>{safe(relation)}: {meaning}</title>{"".join(parts)}</g>'


def arc_label(tree: Drawable, word: int, marks: Marks) -> str:
    return f"{tree.relations[word - 1]} {marks.arcs[word].note if word in marks.arcs else ''}".strip()


def stroke(mark: Mark | None) -> str:
    return f'fill="none" stroke="{mark.colour if mark else LINE}" stroke-width="{3 if mark else 1.3}"'


def box(x: float, y: float, width: float, height: float, fill: str) -> str:
    """Centred on x, with its top at y."""
    return f'<rect x="{x - width / 2:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" rx="5" fill="{fill}"/>'


def text(words: str, x: float, y: float, size: int = LABEL_SIZE, colour: str = INK) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" font-size="{size}" fill="{colour}">{safe(words)}</text>' if words else ""


def text_width(words: str, size: int = LABEL_SIZE) -> float:
    return size * sum(1 if unicodedata.east_asian_width(c) in "WFA" else 0.7 if c.isupper() else 0.58 for c in words)
