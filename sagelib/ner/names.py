"""A user's list of known names, each with its type."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sagelib import paths
from sagelib.errors import UserError, excerpt, located
from sagelib.formats import documents
from sagelib.formats.faults import faultless
from sagelib.formats.layout import Layout, listed, plain
from sagelib.formats.records import SourceFile
from sagelib.formats.text import is_blank
from sagelib.ner.decoding import Found, Scored, occurrences, raised
from sagelib.ner.entities import Entity, holds, overlapping
from sagelib.ner.formats import check_spellings
from sagelib.pointer.script import simplified

log = logging.getLogger(__name__)

KNOWN_BONUS = 4.0  # on the dev chapters of the Shiji, a larger one adds more false marks than true ones


def read_names(path: str | os.PathLike[str]) -> dict[str, str]:
    """From a .txt file with a name and its type on each line, or a table with the columns `name` and `type`."""
    names: dict[str, str] = {}
    with located(path):
        entries = list(_entries(SourceFile(paths.expanded(path), Layout(text_column="name"))))
        for place, name, kind in entries:
            if is_blank(name):
                raise UserError(f"{place}: has no name")
            if names.setdefault(name, kind or "PER") != (kind or "PER"):
                raise UserError(f"{place}: {excerpt(name)} is listed as {names[name]} already; a name has one type")
        if not names:
            raise UserError("lists no names")
    if untyped := [name for _, name, kind in entries if not kind]:
        log.warning("%s: names with no type are taken for people, PER (%d: %s).", path, len(untyped), _some(untyped))
    return names


def check_names(names: Mapping[str, str], types: Sequence[str]) -> None:
    if not isinstance(names, Mapping) or not all(isinstance(x, str) and x for pair in names.items() for x in pair):
        raise UserError('names must give each name its type, as in {"廉頗": "PER"}')
    check_spellings([*types, *names.values()], {})


def with_names(texts: Sequence[str], found: Sequence[Found], names: Mapping[str, str], flat: bool) -> list[Found]:
    """Mark each known name, in either script. One that the model did not find has no score."""
    types = {simplified(name): kind for name, kind in names.items()}
    merged, seen = list[Found](), set[str]()
    for text, own, places in zip(texts, found, occurrences(map(simplified, texts), types), strict=True):
        seen.update(name for _, _, name in places)
        merged.append(_merged(own, [Entity.at(text, start, end, types[name]) for start, end, name in places], flat))
    if absent := [name for name in names if simplified(name) not in seen]:
        log.warning("Known names that are not in the text (%d): %s.", len(absent), _some(absent))
    return merged


def with_single_characters(found: Sequence[Scored], names: Iterable[str]) -> list[Scored]:
    """Raise the scores of the known names of one character. The model must tell them from ordinary words."""
    characters = {simplified(name) for name in names if len(name) == 1}
    return [raised(own, lambda entity: simplified(entity.entity) in characters, KNOWN_BONUS) for own in found]


def _merged(found: Found, candidates: list[Entity], flat: bool) -> Found:
    """One text's finds, with the places of its known names. docs/globalpointer.md says which wins."""
    spans, known = {entity[:2] for entity in found}, list[Entity]()

    def may_hold(outer: Entity, inner: Entity) -> bool:
        return not flat and holds(outer, inner) and (outer.type != inner.type or (outer in found and inner in found))

    for entity in sorted(candidates, key=lambda entity: -len(entity.entity)):
        is_word = len(entity.entity) == 1 and entity[:2] not in spans
        longer = [*overlapping(entity, known), *(outer for outer in found if holds(outer, entity))]
        if not is_word and all(may_hold(outer, entity) for outer in longer):
            known.append(entity)
    kept = {
        entity: score
        for entity, score in found.items()
        if all(name == entity or holds(entity, name) or may_hold(name, entity) for name in overlapping(entity, known))
    }
    return {**dict.fromkeys(known), **kept}


def _entries(file: SourceFile) -> Iterator[tuple[str, str, str]]:
    if file.ending == ".txt":
        for place, line in documents.lines(file.content):
            name, *rest = re.split(r"[\s,，]+", line.strip())
            if len(rest) > 1:
                raise UserError(f"{place}: {excerpt(line)} is more than a name and its type; give each name a line")
            if plain(name) != "name":
                yield place, name, "".join(rest)
    else:
        try:
            records = faultless(file.records())
        except UserError as error:  # a list of names has no such option
            raise UserError(
                re.sub(r"; name [^;\n]* with --text-column.*", "; head the names `name`", str(error))
            ) from None
        for place, record in records:
            kind = next((value for key, value in record.items() if plain(key) == "type"), None)
            yield place, str(record["text"] or "").strip(), str(kind or "").strip()


def _some(names: Sequence[str]) -> str:
    return listed(names[:10]) + ", …" * (len(names) > 10)
