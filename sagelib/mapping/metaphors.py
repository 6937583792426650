"""A metaphor is a source span, with the target span that it describes."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

KINDS = {"source": "喻体", "action": "喻体动作", "attribute": "喻体属性", "part": "喻体部件"}  # of source
# How a source is brought into its sentence, and what it is. data/labels/essays/guideline.md defines each.
CONSTRUCTIONS = {
    **{"simile": "明喻", "是": "暗喻", "的": "修饰", "apposition": "同位"},
    **{"verb": "动词", "personification": "拟人", "other": "其他"},
}
DOMAINS = {
    **{"person": "人", "body": "身体", "animal": "动物", "plant": "植物", "water": "水", "fire": "火"},
    **{"light": "光", "weather": "天气", "earth": "土石", "building": "建筑", "object": "器物", "food": "饮食"},
    **{"journey": "旅程", "war": "战争", "art": "艺术", "spirit": "神灵", "other": "其他"},
}
CATEGORIES = {"construction": CONSTRUCTIONS, "domain": DOMAINS}


class Span(NamedTuple):
    start_idx: int  # in code points of the untouched text
    end_idx: int  # the last character, not the one after it
    text: str

    @classmethod
    def at(cls, text: str, start: int, end: int) -> "Span":
        return cls(start, end, text[start : end + 1])

    def overlaps(self, other: "Span") -> bool:
        return self.start_idx <= other.end_idx and other.start_idx <= self.end_idx


class _Pair(NamedTuple):
    source: Span
    target: Span | None  # None where the sentence does not name it, or the model found none
    kind: str  # the source is named itself, or is shown by its action, its attribute or its part
    score: float | None = None  # a model's, as a logit


class Metaphor(_Pair):
    """A tuple of `source`, `target`, `kind` and `score`. Its `construction` and `domain` are read by name alone."""

    construction: str | None
    domain: str | None
    _field_defaults = dict.fromkeys(["score", *CATEGORIES])

    def __new__(cls, *pair: Any, construction: str | None = None, domain: str | None = None, **named: Any) -> Self:
        metaphor = super().__new__(cls, *pair, **named)
        metaphor.construction, metaphor.domain = construction, domain
        return metaphor

    @property
    def spans(self) -> list[Span]:
        return [self.source, self.target] if self.target else [self.source]

    def _asdict(self) -> dict[str, Any]:
        return super()._asdict() | vars(self)

    def _replace(self, **changes: Any) -> Self:
        return type(self)(**self._asdict() | changes)

    def __repr__(self) -> str:
        return f"Metaphor({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"

    def __eq__(self, other: object) -> bool:
        return super().__eq__(other) is True and (not isinstance(other, Metaphor) or vars(self) == vars(other))

    __ne__, __hash__ = object.__ne__, tuple.__hash__


def in_order(metaphors: Iterable[Metaphor]) -> list[Metaphor]:
    """As they come in the text, each once."""
    return sorted(dict.fromkeys(metaphors), key=lambda metaphor: (metaphor.spans, metaphor.kind))


def above(metaphors: Iterable[Metaphor], threshold: float) -> list[Metaphor]:
    """Those that a higher threshold leaves. One that has no score stays."""
    return [metaphor for metaphor in metaphors if metaphor.score is None or metaphor.score > threshold]
