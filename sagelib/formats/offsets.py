"""The spans in a user's file, with their offsets checked against the text."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from sagelib.errors import UserError, excerpt


def decoded(cell: Any) -> Any:
    """The list or the object in a spreadsheet's cell, written as JSON or as pandas writes it. Anything else stays."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        for decode in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return decode(cell.strip())
    return None if isinstance(cell, str) and not cell.strip() else cell


def objects(value: Any, field: str, keys: str) -> list[dict[str, Any]] | None:
    """A record's list of spans, or None if it is unlabelled. `field` and `keys` are for the message."""
    value = decoded(value)
    if value is not None and not (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
        raise UserError(f"its {field} must be a JSON list of objects, each with {keys}")
    return value


def whole_number(value: object, owner: str, key: str) -> int:
    if not (digits := re.fullmatch(r"(-?\d{1,9})(\.0)?", str(value))):  # also 2.0 and "2"
        raise UserError(f"{owner} needs a whole number as its {key}, not {value!r}")
    return int(digits[1])


def ends_are_exclusive(spans: Iterable[tuple[str, int, int, object]]) -> bool:
    """One convention holds for a whole file: the one under which more of its spans spell their own strings.

    Args:
        spans: for each, the text, the start, the end, and the string that the file gives for it.
    """
    fits = [[_spelled(text, i, j - less) == given for less in (0, 1)] for text, i, j, given in spans if given]
    return sum(exclusive - inclusive for inclusive, exclusive in fits) > 0


def checked_span(text: str, start: int, end: int, given: object, exclusive: bool, what: str) -> tuple[int, int]:
    """Its first and its last character. `given` is the string that it must spell, if the file says."""
    offsets = f"offsets {start} to {end} (from 0, the end {'excluded' if exclusive else 'included'})"
    if (spelled := _spelled(text, start, end - exclusive)) is None:
        raise UserError(f"{offsets} are no span of its {len(text):,} characters")
    if given not in (None, spelled):
        raise UserError(f"{offsets} spell {excerpt(spelled)}, but the {what} is {excerpt(str(given))}")
    return start, end - exclusive


def starts_of(text: str, words: str, what: str) -> list[int]:
    """Each place where the words stand, for a span that a person gave without offsets."""
    if starts := [match.start() for match in re.finditer(f"(?={re.escape(words)})", text)]:
        return starts
    raise UserError(f"the {what} {excerpt(words)} is not in {excerpt(text)}")


def _spelled(text: str, start: int, end: int) -> str | None:
    return text[start : end + 1] if 0 <= start <= end < len(text) else None
