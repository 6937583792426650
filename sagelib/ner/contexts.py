"""A mention in its context, such as 大將軍【廉頗】大臣謀. In a table, that stands in for its offsets."""

import re

from sagelib.errors import UserError, excerpt
from sagelib.formats.offsets import starts_of

AROUND = 8  # characters on each side, or more if the sentence repeats these
CHOICES = 6  # that a message lists


def context_of(text: str, start: int, end: int, around: int = AROUND) -> str:
    while True:
        before, after = text[max(0, start - around) : start].lstrip(), text[end + 1 : end + 1 + around].rstrip()
        whole = before + text[start : end + 1] + after
        if around >= len(text) or text.find(whole) == text.rfind(whole):
            return f"{before}【{text[start : end + 1]}】{after}"
        around *= 2


def locate(text: str, name: str, context: str) -> int:
    """Where a name starts. The context is read only if the name comes more than once."""
    if len(starts := starts_of(text, name, "entity")) == 1:
        return starts[0]
    marked = _marked(text, context)
    exact = [start for start in starts if (start, start + len(name)) in marked]
    near = [start for start in starts if any(start < stop and left < start + len(name) for left, stop in marked)]
    if len(chosen := exact or near) == 1:  # near, if the name was lengthened or shortened, and its context left alone
        return chosen[0]
    choices = " or ".join(context_of(text, start, start + len(name) - 1, 2) for start in starts[:CHOICES])
    raise UserError(
        f"the entity {excerpt(name)} comes {len(starts)} times in {excerpt(text)}. To choose, put it in 【】 with a "
        f"few characters around it, in a column named context: {choices}. Give each mention a row of its own"
    )


def _marked(text: str, context: str) -> set[tuple[int, int]]:
    """The start and stop of what the context has in 【】 or, if it has no brackets, of all of it."""
    opens, closes = ([at for at, c in enumerate(context) if c in marks] for marks in ("【[", "】]"))
    parts = [(context[:i], context[i + 1 : j], context[j + 1 :]) for i in opens for j in closes if i < j]
    return {
        match.span(1)
        for before, inner, after in parts or [("", context, "")]
        if inner
        for match in re.finditer(f"(?={re.escape(before)}({re.escape(inner)}){re.escape(after)})", text)
    }
