"""Entities written as one tag for each character, in the BIO, BIOES or BMES scheme."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from sagelib.errors import UserError, excerpt
from sagelib.formats.text import Span, is_blank

TAG = r"[Oo]|[BIMESbimes][-_]\S+"
LINE = re.compile(rf"(\S+|\s)(?:\s+\S+)*?\s+({TAG})\s*")  # a character (even a space), other columns, and its tag


def spans(tokens: Sequence[str], tags: Sequence[str]) -> list[Span]:
    """As in CoNLL's scorer, an inner tag that continues nothing starts an entity."""
    found: list[Span] = []
    at, unfinished = 0, None
    for token, tag in zip(tokens, tags, strict=True):
        position, kind = tag[0].upper(), tag[2:]
        if position != "O":
            start = found.pop()[0] if position in "IME" and kind == unfinished else at
            found.append((start, at + len(token) - 1, kind))
        at, unfinished = at + len(token), kind if position in "BIM" else None
    return found


def is_tagged(content: str) -> bool:
    """Whether a text file has a tag on most lines, and so is not plain text."""
    tagged = [bool(LINE.fullmatch(line)) for line in content.split("\n") if not is_blank(line)]
    return 2 * sum(tagged) > len(tagged)


def sentences(content: str) -> Iterator[tuple[int, str, list[Span]]]:
    """The first line, text and entities of each run of lines between blank ones."""
    for blank, run in groupby(enumerate(content.split("\n"), 1), lambda pair: is_blank(pair[1])):
        lines = [] if blank else [pair for pair in run if not pair[1].startswith("-DOCSTART-")]
        if lines:
            tokens, tags = zip(*(_token_and_tag(*pair) for pair in lines), strict=True)
            yield lines[0][0], "".join(tokens), spans(tokens, tags)


def _token_and_tag(number: int, line: str) -> tuple[str, str]:
    if not (match := LINE.fullmatch(line)):
        raise UserError(f"line {number}: {excerpt(line)} is not a character followed by a tag such as O or B-PER")
    return match[1], match[2]
