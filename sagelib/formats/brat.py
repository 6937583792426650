"""brat's standoff format: NAME.txt holds the text, and NAME.ann a line for each span, with its offsets there."""

import logging
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from sagelib.errors import UserError, excerpt, located
from sagelib.formats import documents
from sagelib.formats.faults import each, faultless
from sagelib.formats.layout import Layout
from sagelib.formats.offsets import checked_span
from sagelib.formats.tags import Sentence
from sagelib.formats.text import Span, is_blank
from sagelib.storage.files import read_text, write_text

log = logging.getLogger(__name__)


class Annotation(NamedTuple):
    place: str
    type: str
    start: int
    stop: int  # after the last character
    words: str


def lines(path: Path, layout: Layout) -> list[tuple[str, Sentence]]:
    """The place, text and entities of each line of the .txt file beside this .ann file."""
    if not (beside := path.with_suffix(".txt")).is_file():
        raise UserError(f"needs its text beside it, as {beside.name}")
    with located(beside.name):
        content = read_text(beside, layout.encoding)
    if layout.unlabelled:
        return [(place, (line, None)) for place, line in documents.lines(content)]
    annotations = list(_annotations(read_text(path, layout.encoding)))
    # The offsets may or may not count a byte order mark and Windows' line ends. The spans' own words tell.
    versions = [mark + content.replace("\n", end) for end in ("\n", "\r\n") for mark in ("", "\ufeff")]
    content = max(versions, key=lambda text: sum(text[a.start : a.stop] == a.words for a in annotations))
    found = list(re.finditer("(?!^\ufeff)[^\r\n]+", content))
    starts, spans = [line.start() for line in found], [list[Span]() for _ in found]

    def checked(span: Annotation) -> Span:
        return *checked_span(content, span.start, span.stop, span.words, True, "entity"), span.type

    for _, (start, end, kind) in faultless(each(checked, ((span.place, span) for span in annotations))):
        number = bisect_right(starts, start) - 1
        spans[number].append((start - starts[number], end - starts[number], kind))
    numbered = enumerate(zip(found, spans, strict=True), 1)
    return [(f"text {n}", (line[0], own)) for n, (line, own) in numbered if not is_blank(line[0])]


def write(path: Path, texts: Sequence[str], spans: Sequence[Sequence[Span]], source: Path) -> None:
    """Write the .ann file, and the .txt file unless it holds these texts already. `source` is never replaced."""
    starts, entries = _starts_in_place(path, texts, source), list[str]()
    new_starts = accumulate((len(text) + 1 for text in texts[:-1]), initial=0)
    for first, text, own in zip(starts or new_starts, texts, spans, strict=True):
        for start, end, kind in own:
            words = text[start : end + 1]
            if re.search(r"\s", kind) or re.search("[\r\n]", words):
                raise UserError(f"brat cannot hold {excerpt(words)} ({kind}): a type has no space, and a span one line")
            entries.append(f"T{len(entries) + 1}\t{kind} {first + start} {first + end + 1}\t{words}\n")
    if not starts:
        write_text(path.with_suffix(".txt"), "".join(f"{text}\n" for text in texts))
    write_text(path, "".join(entries))


def _starts_in_place(path: Path, texts: Sequence[str], source: Path) -> list[int] | None:
    """Where each text starts in the .txt file beside `path`, or None if that file is ours to write."""
    if not (beside := path.with_suffix(".txt")).exists():
        return None
    content, at, starts = beside.read_bytes().decode("utf-8", "replace"), 0, []  # as brat reads it
    for text in texts:
        if (start := content.find(text, at)) < 0 or not is_blank(content[at:start]):
            break
        starts.append(start)
        at = start + len(text)
    if len(starts) == len(texts) and is_blank(content[at:]):
        return starts
    if path.exists() and beside.resolve() != source.resolve():
        return None
    raise UserError(f"brat needs its text as {beside}, and that file holds something else; choose another name")


def _annotations(content: str) -> Iterator[Annotation]:
    others = 0
    for place, line in documents.lines(content):
        if match := re.fullmatch(r"T\S*\t(\S+) (\d{1,9}) (\d{1,9})\t(.+)", line):
            start, stop = int(match[2]), int(match[3])
            words = match[4][: stop - start] + match[4][stop - start :].rstrip()  # an editor may pad the line
            yield Annotation(place, match[1], start, stop, words)
        elif re.match(r"T\S*\t\S+ \d+ \d+;", line):
            raise UserError(f"{place}: this span is in several pieces, and an entity has one; join or remove them")
        elif re.match(r"[REAMN#*]\S*\t", line):
            others += 1
        else:
            raise UserError(f"{place}: {excerpt(line)} is not a span such as T1, a tab, PER 0 2, a tab and its words")
    if others:
        log.warning("Only the spans are read, and not the relations, events, attributes or notes (%d lines).", others)
