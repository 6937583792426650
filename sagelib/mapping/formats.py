"""Files of metaphors with their spans. docs/formats.md describes them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from sagelib.corpora.splits import with_checked_split
from sagelib.errors import UserError, excerpt
from sagelib.formats.annotation_tools import one_label
from sagelib.formats.faults import each, faultless
from sagelib.formats.layout import Record, as_word, one_of, unused
from sagelib.formats.mentions import MentionTable
from sagelib.formats.offsets import checked_span, decoded, ends_are_exclusive, objects, starts_of, whole_number
from sagelib.formats.records import Records, SourceFile
from sagelib.formats.text import MAX_PARAGRAPH, check_text
from sagelib.mapping.metaphors import CATEGORIES, KINDS, Metaphor, Span, in_order
from sagelib.pointer.script import simplified

COLUMNS = {  # of a table with a row for each metaphor. Without `target`, `source` says where a text came from
    "source": ("source", "喻体", "喻體"),
    "target": ("target", "本体", "本體"),
    "kind": ("kind",),
    "construction": ("construction", "句式"),
    "domain": ("domain", "source_domain", "源域"),
    "source_start": ("source_start",),
    "target_start": ("target_start",),
}
KIND_SPELLINGS = {kind: (kind, chinese, *filter(None, [chinese[2:]])) for kind, chinese in KINDS.items()}
YES_OR_NO = {"yes": ("true", "1", "yes", "是", "metaphor", "verb", "noun"), "no": ("false", "0", "no", "否", "literal")}
ROLES = ("source", "target")


def records_of(file: SourceFile) -> Records:
    """A label, once the user has named its column or its meanings, holds the metaphors or says if there are any."""
    records, meanings = MENTIONS.records(file), file.layout.meanings()

    def with_label(record: Record) -> Record:
        label = decoded(record.get("label", record.get("figurative")))
        if (
            isinstance(label, list)
            and all(isinstance(item, dict) and "source" in item for item in label)
            and not meanings
        ):
            return {unused(key, ["metaphors"]): x for key, x in record.items() if key != "label"} | {"metaphors": label}
        word = as_word(one_label(label))
        return record | {"figurative": meanings.get(word, word)}

    return each(with_label, records) if meanings or file.layout.label_column else records


def to_corpus(records: Records) -> pd.DataFrame:
    found = list(each(_checked, records))
    exclusive = ends_are_exclusive(
        (record["text"], span["start_idx"], span["end_idx"], span.get("text"))
        for _, record in found
        if not isinstance(record, UserError)
        for item in record["metaphors"] or []
        for role in ROLES
        if (span := item[role]) and "end_idx" in span
    )
    rows = faultless(each(lambda record: _row(record, exclusive), found))
    return pd.DataFrame([row for _, row in rows], dtype=object)


def _checked(record: Record) -> Record:
    check_text(record["text"], MAX_PARAGRAPH)
    return record | {"metaphors": _listed(record)}


def _listed(record: Record) -> list[dict[str, Any]] | None:
    """Its metaphors, each with a dict or None as its source and its target."""
    if (items := objects(record.get("metaphors"), "metaphors", "source, target and kind")) is None:
        return None
    listed = []
    for number, item in enumerate(items, 1):
        if not item.get("source"):
            raise UserError(f"metaphor {number} needs a source")
        listed.append(item | {role: _fields(item.get(role), f"the {role} of metaphor {number}") for role in ROLES})
    return listed


def _in_row(text: str, cells: dict[str, str]) -> list[dict[str, Any]]:
    """A row with neither a source nor a target says that its sentence is literal."""
    if not cells["source"]:
        if cells["target"]:
            raise UserError(f"the target {excerpt(cells['target'])} needs a source")
        return []
    item: dict[str, Any] = {"kind": one_of(KIND_SPELLINGS, cells.get("kind"), "kind")}
    item |= {name: cells.get(name) for name in CATEGORIES}
    for role in (role for role in ROLES if cells[role]):
        start = cells.get(f"{role}_start")
        given = whole_number(start, f"the {role}", f"{role}_start") if start else None
        item[role] = {"text": cells[role], "start_idx": _find(text, cells[role], given, role).start_idx}
    return [item]


MENTIONS = MentionTable("metaphors", COLUMNS, ROLES, _in_row)


def _fields(span: object, owner: str) -> dict[str, Any] | None:
    if not span:
        return None
    if not isinstance(span := {"text": span} if isinstance(span, str) else span, dict):
        raise UserError(f"{owner} must be its words, or an object with start_idx, end_idx and text")
    fields = {key: value for key, value in span.items() if value not in (None, "")}
    needed = ["start_idx", "end_idx"] if "end_idx" in fields or "text" not in fields else fields.keys() & {"start_idx"}
    return fields | {key: whole_number(fields.get(key), owner, key) for key in needed}


def _row(record: Record, exclusive: bool) -> Record:
    row = with_checked_split({"text": (text := record["text"]), "metaphors": None, **record})
    if "figurative" in row:
        answer = one_of(YES_OR_NO, row["figurative"], "value of figurative")
        row["figurative"] = answer and answer == "yes"
    if row["metaphors"] is not None:
        row["metaphors"] = in_order(
            Metaphor(
                _span(text, item["source"], "source", exclusive),
                item["target"] and _span(text, item["target"], "target", exclusive),
                one_of(KIND_SPELLINGS, item.get("kind"), "kind") or "source",
                item["score"] if isinstance(item.get("score"), int | float) else None,
                **_categories(item),
            )
            for item in row["metaphors"]
        )
    return row


def _categories(fields: Mapping[str, Any]) -> dict[str, str | None]:
    """Return a metaphor's construction and domain. A name that is not one of ours is the user's own, and is kept."""
    categories = {}
    for name, known in CATEGORIES.items():
        typed = str(fields.get(name) or "").strip()
        ours = (value for value, chinese in known.items() if simplified(typed).lower() in (value, chinese))
        categories[name] = next(ours, typed or None)
    return categories


def _span(text: str, fields: dict[str, Any], role: str, exclusive: bool) -> Span:
    if "end_idx" in fields:
        ends = checked_span(text, fields["start_idx"], fields["end_idx"], fields.get("text"), exclusive, role)
        return Span.at(text, *ends)
    return _find(text, str(fields["text"]), fields.get("start_idx"), role)


def _find(text: str, words: str, given: int | None, role: str) -> Span:
    """`given` is its start, which is needed only where the words come more than once."""
    starts = starts_of(text, words, role)
    start = starts[0] if len(starts) == 1 else given
    if start is None or start not in starts:
        raise UserError(
            f"the {role} {excerpt(words)} comes {len(starts)} times in {excerpt(text)}; give one of "
            f"{', '.join(map(str, starts))} in a column named {role}_start, or as its start_idx"
        )
    return Span(start, start + len(words) - 1, words)
