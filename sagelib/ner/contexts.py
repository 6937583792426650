"""A mention in its context, such as 大將軍【廉頗】大臣謀. In a table, that stands in for its offsets."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sagelib.errors import UserError, excerpt
from sagelib.formats.offsets import starts_of
from sagelib.ner.entities import Entity, overlapping

AROUND = 8  # characters on each side, or more if the sentence repeats these
CHOICES = 6  # that a message lists


class Typed(NamedTuple):
    """A row of a table of mentions."""

    name: str
    type: str
    context: str


def context_of(text: str, start: int, end: int, around: int = AROUND) -> str:
    while True:
        before, after = text[max(0, start - around) : start].lstrip(), text[end + 1 : end + 1 + around].rstrip()
        whole = before + text[start : end + 1] + after
        if around >= len(text) or text.find(whole) == text.rfind(whole):
            return f"{before}【{text[start : end + 1]}】{after}"
        around *= 2


def located(text: str, rows: Sequence[Typed]) -> list[Entity]:
    """Return the entities that one sentence's rows stand for. A context is read only if its name comes twice."""
    entities, unsettled = list[Entity](), Counter[Typed]()
    for row in rows:
        places, marked = _places(text, row), _marked(text, row.context)
        exact = places if len(places) == 1 else [e for e in places if (e.start_idx, e.end_idx + 1) in marked]
        if len(exact) == 1:
            entities += exact
        else:
            unsettled[row] += 1
    taken = {(entity.start_idx, entity.end_idx + 1) for entity in entities}
    for row in sorted(unsettled, key=lambda row: -len(row.name)):
        places, marked = _places(text, row), _marked(text, row.context)
        near = [e for e in places if any(e.start_idx < stop and start <= e.end_idx for start, stop in marked)]
        free = [e for e in places if not any(overlapping(e, entities))]
        is_copy = not taken.isdisjoint(marked)  # The context is that of another row's name.
        if len(near) == 1 and not (is_copy and free):  # The name was lengthened or shortened, or lies in that other.
            entities += near
        elif free and (len(row.name) > 1 or len(free) <= sum(n for x, n in unsettled.items() if x.name == row.name)):
            entities += free  # One character is often an ordinary word too, so each of its places needs a row.
        elif free or not any(entity in entities for entity in places):
            choices = " or ".join(context_of(text, *entity[:2], 2) for entity in places[:CHOICES])
            raise UserError(
                f"the entity {excerpt(row.name)} comes {len(places)} times in {excerpt(text)}. To choose, put it in "
                f"【】 with a few characters around it, in a column named context: {choices}. Give each mention a row"
            )
    return entities


def _places(text: str, row: Typed) -> list[Entity]:
    return [Entity(at, at + len(row.name) - 1, row.type, row.name) for at in starts_of(text, row.name, "entity")]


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
