"""What doccano, Label Studio, CLUENER and their like write, brought to the layout of our own files."""

import functools
import re
from bisect import bisect_left
from typing import Any, NamedTuple

from sagelib.errors import UserError, excerpt
from sagelib.formats import tags
from sagelib.formats.layout import Record, plain
from sagelib.formats.offsets import checked_span, decoded, whole_number
from sagelib.formats.sentences import holds_any
from sagelib.formats.text import entity_record


class SpanKeys(NamedTuple):
    start: str
    end: str
    types: tuple[str, ...]
    end_excluded: bool  # known to be so, unless the span's words show otherwise


SPAN_KEYS = [
    SpanKeys("start_offset", "end_offset", ("label",), True),  # doccano
    SpanKeys("start", "end", ("labels", "label"), True),  # Label Studio, spaCy and Prodigy
    SpanKeys("start", "end", ("type", "entity_type"), False),
    SpanKeys("start_idx", "end_idx", ("type", "label"), False),  # ours
]
WORD_KEYS = ("entity", "text", "span", "word", "mention")
SPAN_FIELDS = ("entities", "label", "labels", "spans", "ner_tags", "tags", "annotations")
LONGEST_TOKEN = 4  # characters; beside a longer text, what looks like a tag is an ordinary label
ONLY_SPANS = ("entities", "label", "ner_tags")  # any other may be a list of the user's own, such as topics


def from_label_studio(task: Record) -> Record:
    """A task's data as its fields, with its annotation as the `label`. Any other record is returned as it is."""
    if not isinstance(task.get("data"), dict) or not {"annotations", "completions", "id"} & task.keys():
        return task
    try:
        annotations = task.get("annotations") or task.get("completions") or []
        labels = [_spans_or_choices(each["result"]) for each in annotations if not each.get("was_cancelled")]
    except (KeyError, TypeError, AttributeError):
        raise UserError("has annotations that are not laid out as Label Studio's; export them as JSON") from None
    record = {key: task[key] for key in ["id"] if key in task} | task["data"]
    if len({frozenset(map(str, label)) for label in labels}) > 1:
        return record | {"label": Disagreement(labels)}
    return record | ({"label": labels[0]} if labels else {})


def _spans_or_choices(result: list[Record]) -> list[Any]:
    values = [part["value"] for part in result if "value" in part]  # a relation has none
    spans = [value for value in values if "start" in value]
    return spans or [choice for value in values for choice in value.get("choices", [])]


class Disagreement(list[Any]):
    """The labels that several people gave to one text. Whoever needs the label refuses it."""


def one_label(value: Any) -> Any:
    """The tools write a sentence's label as a list."""
    _check_agreed(value)
    if isinstance(value := decoded(value), list) and len(value) <= 1:
        return value[0] if value else None
    return value


def with_entities(record: Record) -> Record:
    """The record with its spans or its tags as `entities`, whichever field they came in."""
    for name in (name for field in SPAN_FIELDS for name in record if plain(name) == field):
        _check_agreed(record[name])
        value, text = decoded(record[name]), record["text"]
        if isinstance(value, str) and tags.TAGS.fullmatch(value.strip()):
            value = re.split(tags.GAP, value.strip())
        elif isinstance(value, str) and tags.TAG.fullmatch(value) and len(text) <= LONGEST_TOKEN:
            raise UserError("has one token and its tag; save such a table with tabs, and give it the ending .bio")
        if isinstance(value, list | dict) and (plain(name) in ONLY_SPANS or _looks_like_spans(value, name)):
            return {key: cell for key, cell in record.items() if key != name} | _entities(text, value, plain(name))
        if name == "entities" and value not in (None, ""):
            raise UserError("its entities must be a JSON list of objects, each with start_idx, end_idx and type")
    return record | {"entities": None}


def _check_agreed(value: object) -> None:
    if isinstance(value, Disagreement):
        raise UserError(f"has {len(value)} annotations that differ; keep one in Label Studio, and export again")


def _looks_like_spans(value: list[Any] | dict[str, Any], name: str) -> bool:
    if isinstance(value, dict) or not value:
        return plain(name) in ("labels", "spans")
    if isinstance(first := value[0], dict):
        return any(keys.start in first for keys in SPAN_KEYS)
    return isinstance(first, list) or all(tags.TAG.fullmatch(str(tag)) for tag in value)


def _entities(text: str, value: list[Any] | dict[str, Any], field: str) -> Record:
    if isinstance(value, dict):
        value = _from_cluener(value)
    elif value and all(isinstance(tag, str) for tag in value):
        return entity_record(*tags.in_sentence(text, value))
    items = [(f"entity {number}", _with_keys(item, field)) for number, item in enumerate(value, 1)]
    return {"entities": [entity for owner, item in items for entity in _in_each_type(text, item, owner)]}


def _with_keys(item: Any, field: str) -> Any:
    """Name the parts of a span such as [0, 2, "PER"]. spaCy's stand under `entities`, and doccano's under `label`."""
    keys = ("start_offset", "end_offset", "label") if field in ("label", "labels") else ("start", "end", "label")
    return dict(zip(keys, item, strict=True)) if isinstance(item, list) and len(item) == 3 else item


def _from_cluener(by_type: dict[str, Any]) -> list[Record]:
    try:
        return [
            {"start_idx": start, "end_idx": end, "type": kind, "entity": words}
            for kind, by_words in by_type.items()
            for words, places in by_words.items()
            for start, end in places
        ]
    except (AttributeError, TypeError, ValueError):
        raise UserError('its entities must be a JSON list, or as in CLUENER: {"PER": {"齊王": [[0, 1]]}}') from None


def _in_each_type(text: str, item: Any, owner: str) -> list[Record]:
    """Return an entity for each of a span's types. An end that may or may not be included is left as it was typed."""
    if not isinstance(item, dict):
        raise UserError(f"{owner} is {excerpt(str(item))}; give a JSON list of objects, or of tags with types")
    words = next((item[key] for key in WORD_KEYS if item.get(key) not in (None, "")), None)
    fitting = (keys for keys in SPAN_KEYS if keys.start in item and item.keys() & keys.types)
    keys = SPAN_KEYS[-1] if "start_idx" in item else next(fitting, SPAN_KEYS[-1])
    if keys is not SPAN_KEYS[-1] and not keys.end_excluded and words is None:
        raise UserError(f"{owner} may or may not include its end; give its text, or a whole number as its start_idx")
    start, end = (whole_number(item.get(key), owner, key) for key in (keys.start, keys.end))
    given = decoded(next((item[key] for key in keys.types if key in item), None))
    kinds = given if isinstance(given, list) and given else [given]
    if not all(isinstance(kind, str) and kind.strip() for kind in kinds):
        raise UserError(f"{owner} needs a name as its type, not {given!r}")
    if keys.end_excluded:
        start, end = _in_code_points(text, start, end, words, keys is SPAN_KEYS[0])
    is_included = end < len(text) and words == text[start : end + 1]
    if keys.end_excluded and not is_included:
        start, end = checked_span(text, start, end, words, True, "entity")
        words = text[start : end + 1]
    return [{"start_idx": start, "end_idx": end, "type": kind.strip(), "entity": words} for kind in kinds]


def _in_code_points(text: str, start: int, end: int, words: object, is_doccano: bool) -> tuple[int, int]:
    """A tool in a browser counts UTF-16 units, of which a rare character such as 𠮷 has two. A span's words tell."""
    if not (rare := _rare_characters(text)) or words == text[start:end] or not (words or is_doccano):
        return start, end
    first, stop = (offset - bisect_left(rare, offset) for offset in (start, end))
    if words:
        return (first, stop) if words == text[first:stop] else (start, end)
    if any(holds_any(rare, offset - 1, offset - 1) for offset in (start, end)):
        raise UserError(f"offsets {start} to {end} cut a character in two, as doccano counts in UTF-16 units")
    return first, stop


@functools.lru_cache(maxsize=1)  # each span of a text asks again
def _rare_characters(text: str) -> list[int]:
    """Return the offset, in UTF-16 units, of each character that takes two."""
    return [match.start() + before for before, match in enumerate(re.finditer("[\U00010000-\U0010ffff]", text))]
