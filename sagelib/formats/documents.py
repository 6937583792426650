"""Plain text and Markdown as paragraphs. Each comes with the place where it stood."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median

from sagelib.formats.sentences import CLOSING, HAN, PAUSES, STOPS
from sagelib.formats.text import MISSING, is_blank

Paragraphs = Iterator[tuple[str, str]]

PICTURE = "\ufffc"  # a reader's mark for the place of a picture, which `numbered` removes
NUMBERED_LINE = re.compile(r"\s*(\d{1,9}(?:[.:-]\d{1,9})*)[.、．]?\t([^\t]+)")


def lines(content: str) -> Paragraphs:
    return ((f"line {number}", line) for number, line in enumerate(content.split("\n"), 1) if not is_blank(line))


def numbered(texts: Iterable[str]) -> Paragraphs:
    """Number the paragraphs of a file that has no lines. A picture inside a sentence stands for a rare character."""
    inline = re.compile(f"(?<=[{HAN}，、]){PICTURE}(?=[{HAN}{PAUSES}{STOPS}])")
    shown = (inline.sub(MISSING, text).replace(PICTURE, "") for text in texts)
    return ((f"paragraph {number}", text) for number, text in enumerate((x for x in shown if not is_blank(x)), 1))


def without_numbers(found: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """Remove the number and the tab before each line, if the numbers mostly rise. A table's labels would not."""
    matches = [NUMBERED_LINE.fullmatch(line.rstrip()) for _, line in found]
    numbers = [tuple(map(int, re.findall(r"\d+", match[1]))) for match in matches if match]
    rises = [first < second for first, second in pairwise(numbers)]
    has_other_tabs = sum("\t" in line.strip() for _, line in found) > len(numbers)  # as in a table's header
    if has_other_tabs or (0,) in numbers or sum(rises) <= 0.75 * len(rises):
        return list(found)
    return [(place, match[2] if match else line) for (place, line), match in zip(found, matches, strict=True)]


def wrapped(content: str) -> Paragraphs:
    """Join lines until a blank one, or one that is indented further than the others."""
    blocks: list[list[tuple[str, str]]] = [[]]
    for number, line in enumerate(content.split("\n"), 1):
        if is_blank(line):
            blocks.append([])
        else:
            blocks[-1].append((f"line {number}", line))
    if sum(len(block) == 1 for block in blocks) > 0.8 * sum(map(bool, blocks)):  # it is double-spaced
        return rejoined([line for block in blocks for line in block or [("", "")]])
    return (paragraph for block in blocks if block for paragraph in _divided_at_indents(block))


def rejoined(found: Sequence[tuple[str, str]]) -> Paragraphs:
    """Join lines that each came as a paragraph. A short line ends a real paragraph, and so does an empty one."""
    full = full_width([width(line) for _, line in found if line])
    ends_in_a_stop = [line.rstrip()[-1] in STOPS + CLOSING for _, line in found if line and width(line) >= full]
    is_wrapped = 2 * sum(ends_in_a_stop) <= len(ends_in_a_stop)
    block: list[tuple[str, str]] = []
    for place, line in [*found, ("", "")]:
        block += [(place, line)] if line else []
        goes_on = line and is_wrapped and (width(line) >= full or line.rstrip()[-1] in "，、")
        if block and not goes_on:
            yield from _divided_at_indents(block)
            block = []


def width(line: str) -> int:
    """Return the columns that a line takes, of which a Chinese character has two."""
    return 2 * len(line := line.rstrip()) - sum(map(str.isascii, line))


def full_width(widths: Sequence[int]) -> float:
    """Return the width from which a line counts as filled to the margin."""
    return 0.8 * sorted(widths)[len(widths) * 3 // 4] if widths else 0


def looks_wrapped(paragraphs: Sequence[str]) -> bool:
    """Return whether most lines are about as long as one another, and stop in the middle of a sentence."""
    widths = list(map(width, paragraphs))
    if len(widths) < 4 or (usual := median(widths)) < 30:
        return False
    broken = [
        abs(own - usual) <= usual / 10 and line.rstrip()[-1] not in STOPS + CLOSING
        for line, own in zip(paragraphs, widths, strict=True)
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
        if not is_blank(paragraph := joined([first, *(re.sub(r"^[\s>]*", "", line) for line in rest)])):
            yield f"line {start + 1}", paragraph
        start = end


def joined(broken: Iterable[str]) -> str:
    """Join some lines. A line break is nothing between Chinese characters, and a space between Latin words."""
    pieces: list[str] = []
    for line in broken:
        if pieces:
            pieces[-1], line = pieces[-1].rstrip(), line.lstrip()
            line = f" {line}" if re.fullmatch("[!-~]{2}", pieces[-1][-1:] + line[:1]) else line
        pieces.append(line)
    return "".join(pieces)


def _divided_at_indents(block: Sequence[tuple[str, str]]) -> Paragraphs:
    indents = [len(line) - len(line.lstrip()) for _, line in block]
    margin = min(indents)
    starts = [number for number, indent in enumerate(indents) if number == 0 or indent > margin]
    for start, end in pairwise([*starts, len(block)]):
        yield block[start][0], joined(line for _, line in block[start:end])
