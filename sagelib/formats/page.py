"""A text with its spans marked, as HTML. A whole page is one file, with no script and no use of the network."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sagelib.formats.text import safe

STYLE = Path(__file__).with_name("page.css").read_text("utf-8")


class Mark(NamedTuple):
    start: int
    end: int  # the last character
    element: str  # mark or u, which differ even in black and white, and without the style sheet
    label: str  # follows the span
    link: str  # the name of the place that its label leads to
    note: str  # shown on hover
    click: str = ""  # what a widget is told of a click on it
    name: str = ""  # by which others link to it, if that is not its label
    colour: str = ""  # behind it, if not its element's own


class Piece(NamedTuple):
    """A paragraph is one or more of these, such as its sentences."""

    text: str
    marks: Sequence[Mark]
    row: int | None = None  # what a widget is told of a selection in it
    is_corrected: bool = False


def marked(paragraphs: Mapping[object, Sequence[Piece]], glosses: Sequence[str] = ()) -> str:
    """Each paragraph under its number. The numbers and the labels are drawn by the style sheet, so are never copied."""
    english = [f'<i lang="en">{safe(gloss)}</i>' for gloss in glosses] or [""] * len(paragraphs)
    lines = (
        f'<p data-number="{safe(str(number))}">{"".join(_piece(*piece) for piece in pieces)}{gloss}</p>'
        for (number, pieces), gloss in zip(paragraphs.items(), english, strict=True)
    )
    return f'<div class="sage-text" lang="zh">{"".join(lines)}</div>'


def caution(threshold: float | None, corrected: int) -> str:
    """Say who made the marks, given the number of corrected sentences."""
    setting = "" if threshold is None else f", at a threshold of {threshold:g}"
    if not corrected:
        return f"A model marked them{setting}. Expect misses and errors."
    return (
        f"Sentences that a person corrected, shown with ✎: {corrected:,}. "
        f"A model marked the rest{setting}. Expect misses and errors there."
    )


def click_for(row: int, find: tuple[object, ...]) -> str:
    """Return what a widget is told of a click on an entity or a metaphor. No change to the others changes it."""
    return f"{row} {hash(find[:3])}"


def heading(words: str) -> str:
    return f'<h2 lang="zh">{safe(words)}</h2>' if words else ""


def key(samples: Iterable[str], remark: str) -> str:
    return f'<p class="sage-key">{" ".join(samples)} <span>{safe(remark)}</span></p>'


def sample(element: str, meaning: str, colour: str = "") -> str:
    """One entry of a key."""
    return f"<{element}{_style(colour)}>{safe(meaning)}</{element}>"


def link(label: str, words: object) -> str:
    return f'<a href="#{safe(label)}">{safe(str(words))}</a>'


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """The cells are HTML already."""
    head = "".join(f"<th>{safe(name)}</th>" for name in header)
    body = "\n".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
    return f'<table class="sage-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def page(title: str, *parts: str) -> str:
    """The parts are HTML already."""
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{safe(title)}</title>
<style>{STYLE}</style>
</head>
<body class="sage-page">
<h1>{safe(title)}</h1>
{"".join(parts)}
</body>
</html>
"""


def _piece(text: str, marks: Sequence[Mark], row: int | None, is_corrected: bool) -> str:
    """The text is cut at every mark's edges, so that marks may nest or cross."""
    edges = sorted({0, len(text), *(mark.start for mark in marks), *(mark.end + 1 for mark in marks)})
    parts = []
    for start, stop in pairwise(edges):
        html = safe(text[start:stop]).replace("\r", "&#13;")  # which a browser would drop before a line feed
        over = [mark for mark in marks if mark.start <= start <= mark.end]
        for element in sorted({mark.element for mark in over}):
            own = sorted((mark for mark in over if mark.element == element), key=lambda mark: mark.end - mark.start)
            notes = safe("\n".join(mark.note for mark in own))
            html = f'<{element} title="{notes}"{_click(own[0])}{_style(own[0].colour)}>{html}</{element}>'
        ending = sorted((mark for mark in over if mark.end + 1 == stop), key=lambda mark: -mark.start)
        parts += [html, *map(_label, ending)]
    attributes = (
        f' data-row="{row}"' * (row is not None) + ' data-corrected title="Corrected by a person"' * is_corrected
    )
    return f"<span{attributes}>{''.join(parts)}</span>" if attributes else "".join(parts)


def _label(mark: Mark) -> str:
    label = safe(mark.label)
    action = _click(mark) or f' id="{safe(mark.name or mark.label)}" href="#{safe(mark.link)}"'
    return f'<a data-label="{label}" aria-label="{label}: {safe(mark.note)}"{action}></a>'


def _style(colour: str) -> str:
    return f' style="background:{safe(colour)}"' if colour else ""


def _click(mark: Mark) -> str:
    return f' data-click="{safe(mark.click)}"' if mark.click else ""
