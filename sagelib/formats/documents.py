"""Running text as paragraphs: plain text, Markdown and Word. Each comes with the place where it stood."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from statistics import median
from typing import Any

from sagelib.formats.sentences import CLOSING, STOPS
from sagelib.formats.text import is_blank
from sagelib.storage.files import check_archive_size, opened_as

Paragraphs = Iterator[tuple[str, str]]

WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
WORD_CHARACTERS = {f"{WORD}tab": "\t", f"{WORD}br": "\n", f"{WORD}cr": "\n", f"{WORD}noBreakHyphen": "-"}
WORD_UNSEEN = {  # tracked deletions, the pinyin over a character, tab stops, and a second copy of each text box
    *(f"{WORD}{name}" for name in ("del", "moveFrom", "rt", "pPr")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}


def lines(content: str) -> Paragraphs:
    return ((f"line {number}", line) for number, line in enumerate(content.split("\n"), 1) if not is_blank(line))


def wrapped(content: str) -> Paragraphs:
    """Lines are joined until a blank one, or one that is indented further than the others."""
    for blank, group in groupby(enumerate(content.split("\n"), 1), lambda line: is_blank(line[1])):
        if not blank:
            block = list(group)
            margin = min(_indent(line) for _, line in block)
            starts = [n for n, (_, line) in enumerate(block) if n == 0 or _indent(line) > margin]
            for start, end in zip(starts, [*starts[1:], len(block)], strict=True):
                yield f"line {block[start][0]}", _joined(line for _, line in block[start:end])


def looks_wrapped(paragraphs: Sequence[str]) -> bool:
    """True where most lines are about as long as one another, and stop in the middle of a sentence."""
    widths = [len(line.rstrip().encode("gb18030", "replace")) for line in paragraphs]  # two bytes to a wide character
    if len(widths) < 4 or (usual := median(widths)) < 30:
        return False
    broken = [
        abs(width - usual) <= usual / 10 and line.rstrip()[-1] not in STOPS + CLOSING
        for line, width in zip(paragraphs, widths, strict=True)
    ]
    return sum(broken) > len(broken) / 2 and any(stop in line[:-1] for line in paragraphs for stop in STOPS)


def markdown(content: str) -> Paragraphs:
    """The lines of one of Markdown's paragraphs are joined, and any other line stands alone. The markup is kept."""
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().enable("table").parse(content)
    ends = {token.map[0]: token.map[1] for token in tokens if token.type == "paragraph_open" and token.map}
    found, start = content.split("\n"), 0
    while start < len(found):
        first, *rest = found[start : (end := ends.get(start, start + 1))]
        if not is_blank(paragraph := _joined([first, *(re.sub(r"^[\s>]*", "", line) for line in rest)])):
            yield f"line {start + 1}", paragraph
        start = end


def word(path: Path) -> Paragraphs:
    """The body with its tables and text boxes, and then the notes, as they read with all changes accepted."""
    import docx
    from docx.oxml import parse_xml

    with opened_as("a Word document", ".docx"):
        check_archive_size(path)
        document = docx.Document(str(path))
        links = [link for link in document.part.rels.values() if link.reltype.endswith(("/footnotes", "/endnotes"))]
        roots = [document.element, *(parse_xml(link.target_part.blob) for link in links)]
    paragraphs = (paragraph for root in roots for paragraph in root.iter(f"{WORD}p"))
    shown = (p for p in paragraphs if WORD_UNSEEN.isdisjoint(around.tag for around in p.iterancestors()))
    texts = (text for paragraph in shown if not is_blank(text := "".join(_word_text(paragraph))))
    return ((f"paragraph {number}", text) for number, text in enumerate(texts, 1))


def _word_text(element: Any) -> Iterator[str]:
    """python-docx's own `text` leaves out tracked insertions. A text box's paragraphs are read on their own."""
    for child in element:
        if child.tag == f"{WORD}t":
            yield child.text or ""
        elif child.tag in WORD_CHARACTERS:
            yield WORD_CHARACTERS[child.tag]
        elif child.tag not in WORD_UNSEEN and child.tag != f"{WORD}p":
            yield from _word_text(child)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _joined(broken: Iterable[str]) -> str:
    """A line break is nothing between Chinese characters, and a space between Latin words."""
    pieces: list[str] = []
    for line in broken:
        if pieces:
            pieces[-1], line = pieces[-1].rstrip(), line.lstrip()
            line = f" {line}" if re.fullmatch("[!-~]{2}", pieces[-1][-1:] + line[:1]) else line
        pieces.append(line)
    return "".join(pieces)
