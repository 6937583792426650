"""A metaphor is a source span, with the target span that it describes."""

from collections.abc import Iterable
from typing import NamedTuple

KINDS = {"source": "喻体", "action": "喻体动作", "attribute": "喻体属性", "part": "喻体部件"}  # of source


class Span(NamedTuple):
    start_idx: int  # in code points of the untouched text
    end_idx: int  # the last character, not the one after it
    text: str

    @classmethod
    def at(cls, text: str, start: int, end: int) -> "Span":
        return cls(start, end, text[start : end + 1])

    def overlaps(self, other: "Span") -> bool:
        return self.start_idx <= other.end_idx and other.start_idx <= self.end_idx


class Metaphor(NamedTuple):
    source: Span
    target: Span | None  # None where the sentence does not name it, or the model found none
    kind: str  # the source is named itself, or is shown by its action, its attribute or its part
    score: float | None = None  # a model's, as a logit

    @property
    def spans(self) -> list[Span]:
        return [self.source, self.target] if self.target else [self.source]


def in_order(metaphors: Iterable[Metaphor]) -> list[Metaphor]:
    """As they come in the text, each once."""
    return sorted(set(metaphors), key=lambda metaphor: (metaphor.spans, metaphor.kind))


def above(metaphors: Iterable[Metaphor], threshold: float) -> list[Metaphor]:
    """Those that a higher threshold leaves. One that has no score stays."""
    return [metaphor for metaphor in metaphors if metaphor.score is None or metaphor.score > threshold]
