"""What counts as a sentence, for the parsers and the models alike."""

import re
import unicodedata
from collections.abc import Iterable
from html import escape
from itertools import accumulate
from typing import Any

from sagelib.errors import UserError, excerpt

Span = tuple[int, int, str]  # its first character, its last one, and its type

MAX_CHARACTERS = 510  # BERT's and LTP's 512 positions, less [CLS] and [SEP]
MAX_PARAGRAPH = 1_000_000  # in a text that is cut or read in windows; the whole Shiji has about half as many
MISSING = "〓"  # stands for a character that the source lacks, or gives only as a picture
NOT_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"


def is_visible(character: str) -> bool:
    """False for whitespace, control codes and format marks such as a BOM or a zero-width space."""
    return not character.isspace() and unicodedata.category(character) not in ("Cc", "Cf")


def is_blank(text: str) -> bool:
    return not any(map(is_visible, text))


def safe(words: str) -> str:
    """Escape markup, and show a code that XML forbids as the replacement character."""
    return escape(re.sub(NOT_XML, "\ufffd", words))


def bare(text: str) -> str:
    """Return the text without its whitespace. Two texts that are equal in this form are the same sentence."""
    return "".join(text.split())


def moved_into(text: str, start: int, end: int, by: int) -> tuple[int, int]:
    """Return the first and last character of a span that is moved. It loses any that then lie outside the text."""
    return max(0, start + by), min(len(text) - 1, end + by)


def without(text: str, spans: Iterable[Span], offsets: Iterable[int]) -> tuple[str, list[Span]]:
    """The text less the characters at these offsets, and what is left of each span."""
    gone = set(offsets)
    kept = ["" if at in gone else character for at, character in enumerate(text)]
    new = list(accumulate(map(len, kept), initial=0))
    return "".join(kept), sorted({(new[i], new[j + 1] - 1, kind) for i, j, kind in spans if new[j + 1] > new[i]})


def entity_record(text: str, spans: Iterable[Span] | None) -> dict[str, Any]:
    """As a JSON file would hold it. With no list of spans, it is unlabelled."""
    if spans is None:
        return {"text": text}
    return {"text": text, "entities": [{"start_idx": i, "end_idx": j, "type": kind} for i, j, kind in spans]}


def check_length(text: str, limit: int) -> None:
    if len(text) > limit:
        how = " with --sentences (in Python, sentences=True)" if len(text) <= MAX_PARAGRAPH else ""
        raise UserError(
            f"{excerpt(text)} has {len(text):,} characters, and the limit is {limit:,}; split it into sentences{how}"
        )


def check_text(text: object, limit: int = MAX_CHARACTERS) -> None:
    if text is None:
        raise UserError("has no text")
    if not isinstance(text, str):
        raise UserError(f"the text must be a string, not {type(text).__name__}")
    check_length(text, limit)
    if is_blank(text):
        raise UserError("the text is blank")
    if any(unicodedata.category(character) == "Cs" for character in text):
        raise UserError(f"{excerpt(text)} holds half of a character (a lone surrogate)")
