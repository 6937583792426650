"""From the spans that score well to the entities of a chapter. docs/globalpointer.md gives the rules."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence

from sagelib.ner.entities import Entity, holds, is_title

Scored = dict[Entity, float]  # one text's spans
Found = Mapping[Entity, float | None]  # its entities, of which a person's marks have no score

RAREST = 20  # a name that was found in under one of this many of its places is a slip, and is not carried
LONGEST = 40  # characters. Few sentences teach the pointer longer distances, so at those its scores are wild.
RULER = re.compile(r"\w{1,4}[王公侯帝](?=[元一二三四五六七八九十]+年)")
SURE = 5.0  # the sum of its scores above which a full name vouches for its short forms


def decode(texts: Sequence[str], found: Sequence[Scored], flat: bool, carry: float) -> list[Scored]:
    """For the texts of one chapter. `flat` and `carry` are as in the settings."""
    if carry:
        found = [{e: score for e, score in own.items() if len(e.entity) <= LONGEST} for own in found]
    if flat or carry:
        found = [_compatible(sorted(scores, key=scores.__getitem__, reverse=True), scores, flat) for scores in found]
    if not carry:
        return list(found)
    names, decoded = _sure_names(texts, found, carry), []
    nestings = {(a.entity, b.entity) for own in map(_positive, found) for a in own for b in own if holds(a, b)}
    for own, places in zip(found, occurrences(texts, names), strict=True):
        carried = {Entity(start, end, names[name][0], name): names[name][1] for start, end, name in places}
        if not flat:
            own, carried = _nested_as_found(own, carried, nestings)
        scores = own | {entity: max(score, own.get(entity, score)) for entity, score in carried.items()}
        longest_first = sorted(carried, key=lambda entity: (len(entity.entity), scores[entity]), reverse=True)
        decoded.append(_compatible([*longest_first, *own], scores, flat))
    return decoded


def with_short_forms(found: Sequence[Scored], bonus: float) -> list[Scored]:
    """Raise the score of each given name whose bearer the chapter names in full, as 郭解 is for 解."""
    forms = {form for name in full_names(found) for form in given_names(name)}
    return [raised(own, lambda entity: entity.type == "PER" and entity.entity in forms, bonus) for own in found]


def with_rulers(scores: Scored) -> Scored:
    """Add the ruler by whose years a date counts, as 趙惠文王十六年 does. He scores at least what the date does."""
    dates = (entity for entity in _positive(scores) if entity.type == "TIME")
    reigns = [(date.start_idx, ruler[0], scores[date]) for date in dates if (ruler := RULER.match(date.entity))]
    rulers = {Entity(start, start + len(name) - 1, "PER", name): score for start, name, score in reigns}
    return scores | {ruler: max(score, scores.get(ruler, score)) for ruler, score in rulers.items()}


def full_names(found: Iterable[Found]) -> set[str]:
    """Return those of a chapter's names that are surely a surname with a given name. A mark with no score is sure."""
    evidence, titles = defaultdict[str, float](float), set[str]()
    for own in found:
        entities = [entity for entity, score in own.items() if score is None or score > 0]
        for person in (entity for entity in entities if entity.type == "PER"):
            evidence[person.entity] += own[person] or math.inf
            titles.update([person.entity] if is_title(person, entities) else [])
    names = {name for name, total in evidence.items() if total > SURE and len(name) > 1} - titles
    # 孝文 and 武安 are titles without their rank, and 子產 has no surname.
    names = {name for name in names if name[0] not in "孝子" and f"{name}侯" not in titles}
    return names - {form for name in names for form in given_names(name)}


def given_names(name: str) -> list[str]:
    """Return what is left of a full name without a surname of one character, and of two."""
    return [name[cut:] for cut in (1, 2) if cut < len(name)]


def raised(scores: Scored, is_name: Callable[[Entity], bool], bonus: float) -> Scored:
    """Add to the scores of some spans, but not where they then lie inside an entity."""
    higher = {span: scores[span] + bonus for span in filter(is_name, scores)}
    entities = _positive(scores | higher)
    return scores | {span: x for span, x in higher.items() if not any(holds(entity, span) for entity in entities)}


def occurrences(texts: Iterable[str], names: Iterable[str]) -> Iterator[list[tuple[int, int, str]]]:
    """For each text, the first and last character of every place where one of the names stands."""
    known, lengths = set(names), defaultdict(set)
    for name in known:
        lengths[name[0]].add(len(name))
    for text in texts:
        spans = ((at, at + n) for at, c in enumerate(text) for n in sorted(lengths.get(c, ())) if at + n <= len(text))
        yield [(start, stop - 1, text[start:stop]) for start, stop in spans if text[start:stop] in known]


def _sure_names(texts: Sequence[str], found: Sequence[Scored], carry: float) -> dict[str, tuple[str, float]]:
    """Each name to carry, with its type and its score. One character alone is too often a common word."""
    votes: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for entity, score in (item for scores in found for item in scores.items()):
        if score > 0 and len(entity.entity) > 1:
            votes[entity.entity][entity.type].append(score)
    counts = Counter(name for places in occurrences(texts, votes) for _, _, name in places)
    names = {}
    for name, by_type in votes.items():
        kind, scores = max(by_type.items(), key=lambda item: sum(item[1]))
        if max(scores) > carry and RAREST * len(scores) >= counts[name]:
            names[name] = kind, max(scores) - carry
    return names


def _nested_as_found(own: Scored, carried: Scored, nestings: Container[tuple[str, str]]) -> tuple[Scored, Scored]:
    """Return one text's own and carried entities, less those that carrying would wrongly put inside another.

    So 趙王 keeps its 趙, while 趙奢 loses it, and 相如 is not carried into 藺相如.
    An office stays an office, since 趙王 is one where it is given.
    """
    entities = _positive(own)
    offices = {entity[:2] for entity in entities if entity.type == "OFI"}
    new = [entity for entity in carried if entity not in entities and entity[:2] not in offices]
    new = [entity for entity in new if not any(holds(outer, entity) for outer in [*entities, *carried])]
    parts = {part for part in own for e in new if holds(e, part) and (e.entity, part.entity) not in nestings}
    kept = {entity: score for entity, score in own.items() if entity not in parts}
    return kept, {e: score for e, score in carried.items() if e in new or (e in entities and e in kept)}


def _positive(scores: Scored) -> list[Entity]:
    return [entity for entity, score in scores.items() if score > 0]


def _compatible(best_first: Iterable[Entity], scores: Mapping[Entity, float], flat: bool) -> Scored:
    """Each entity that overlaps none kept before it or, unless they are flat, only holds them or lies inside them."""
    kept, covering = {}, defaultdict[int, list[Entity]](list)
    for entity in best_first:
        covered = range(entity.start_idx, entity.end_idx + 1)
        if all(not flat and (holds(a, entity) or holds(entity, a)) for at in covered for a in covering[at]):
            kept[entity] = scores[entity]
            for at in covered:
                covering[at].append(entity)
    return kept
