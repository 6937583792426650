"""brat's standoff format: NAME.txt holds the text, and NAME.ann a line for each span, with its offsets there.

brat has no place for a split, so a third file, NAME.splits, gives the offsets of each stretch of train, dev or test.
"""

import logging
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby
from pathlib import Path
from typing import NamedTuple

from sagelib.errors import UserError, excerpt, located
from sagelib.formats import documents
from sagelib.formats.faults import each, faultless
from sagelib.formats.layout import Layout, Record
from sagelib.formats.offsets import checked_span
from sagelib.formats.text import Span, entity_record, is_blank
from sagelib.storage.files import read_text

log = logging.getLogger(__name__)

SPLITS = ".splits"
CORRECTED = "A person corrected this sentence."


class Annotation(NamedTuple):
    place: str
    type: str
    start: int
    stop: int  # after the last character
    words: str


def lines(path: Path, layout: Layout) -> list[tuple[str, Record]]:
    """Return the place and the record of each line of the .txt file beside this .ann file."""
    if not (beside := path.with_suffix(".txt")).is_file():
        raise UserError(f"needs its text beside it, as {beside.name}")
    with located(beside.name):
        content = read_text(beside, layout.encoding)
    if layout.unlabelled:
        return [(place, {"text": line}) for place, line in documents.lines(content)]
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
    records = [entity_record(line[0], own) for line, own in zip(found, spans, strict=True)]
    for split, start, stop in _stretches(path.with_suffix(SPLITS), len(content)):
        for record in records[max(0, bisect_right(starts, start) - 1) : bisect_right(starts, stop - 1)]:
            record["split"] = split
    return [(f"text {n}", record) for n, record in enumerate(records, 1) if not is_blank(record["text"])]


def files(
    path: Path,
    texts: Sequence[str],
    spans: Sequence[Sequence[Span]],
    splits: Sequence[str],
    corrected: Sequence[bool],
    sources: Sequence[Path],
) -> dict[Path, str | bytes]:
    """Return the content of each file. A .txt file that holds these texts already stays, and so does any source."""
    beside, entries, notes = path.with_suffix(".txt"), list[str](), list[str]()
    content = beside.read_bytes() if beside.is_file() else b""
    if not (starts := _starts_in(content.decode("utf-8", "replace"), texts)):  # as brat reads it
        if content and any(source.is_file() and beside.samefile(source) for source in sources):
            raise UserError(f"brat needs its text as {beside}, and that file holds something else; choose another name")
        content = "".join(f"{text}\n" for text in texts).encode()
        starts = list(accumulate((len(text) + 1 for text in texts), initial=0))[:-1]
    for first, text, own, is_corrected in zip(starts, texts, spans, corrected, strict=True):
        for start, end, kind in own:
            words = text[start : end + 1]
            if re.search(r"\s", kind) or re.search("[\r\n]", words):
                raise UserError(f"brat cannot hold {excerpt(words)} ({kind}): a type has no space, and a span one line")
            entries.append(f"T{len(entries) + 1}\t{kind} {first + start} {first + end + 1}\t{words}\n")
            if is_corrected:
                notes.append(f"#{len(notes) + 1}\tAnnotatorNotes T{len(entries)}\t{CORRECTED}\n")
    written: dict[Path, str | bytes] = {path: "".join(entries + notes), beside: content}
    if any(splits) or path.with_suffix(SPLITS).exists():
        runs = [(split, list(rows)) for split, rows in groupby(range(len(texts)), splits.__getitem__) if split]
        written[path.with_suffix(SPLITS)] = "".join(
            f"{split} {starts[rows[0]]} {starts[rows[-1]] + len(texts[rows[-1]])}\n" for split, rows in runs
        )
    return written


def _starts_in(content: str, texts: Sequence[str]) -> list[int]:
    """Return where each text starts in a .txt file, or [] if it holds anything else."""
    at, starts = 0, []
    for text in texts:
        if (start := content.find(text, at)) < 0 or not is_blank(content[at:start]):
            return []
        starts.append(start)
        at = start + len(text)
    return starts if is_blank(content[at:]) else []


def _stretches(path: Path, length: int) -> Iterator[tuple[str, int, int]]:
    with located(path.name):
        for place, line in documents.lines(read_text(path) if path.is_file() else ""):
            match = re.fullmatch(r"(\S+) (\d{1,9}) (\d{1,9})", line.strip())
            if not (match and int(match[2]) < int(match[3]) <= length):
                raise UserError(f"{place}: {excerpt(line)} is not a split with two offsets in the text, as in test 0 9")
            yield match[1], int(match[2]), int(match[3])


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
            others += not line.endswith(CORRECTED)
        else:
            raise UserError(f"{place}: {excerpt(line)} is not a span such as T1, a tab, PER 0 2, a tab and its words")
    if others:
        log.warning("Only the spans are read, and not the relations, events, attributes or notes (%d lines).", others)
