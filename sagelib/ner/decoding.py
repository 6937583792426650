"""From the spans that score well to the entities of a chapter. docs/globalpointer.md gives the rules."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sagelib.ner.entities import Entity

Scored = dict[Entity, float]  # one text's spans

RAREST = 20  # a name that was found in under one of this many of its places is a slip, and is not carried


def decode(texts: Sequence[str], found: Sequence[Scored], flat: bool, carry: float) -> list[Scored]:
    """For the texts of one chapter. `flat` and `carry` are as in the settings."""
    if flat:
        found = [_apart(sorted(scores, key=scores.__getitem__, reverse=True), scores) for scores in found]
    if not carry:
        return list(found)
    names, decoded = _sure_names(texts, found, carry), []
    for own, places in zip(found, occurrences(texts, names), strict=True):
        carried = {Entity(start, end, names[name][0], name): names[name][1] for start, end, name in places}
        scores = own | {entity: max(score, own.get(entity, score)) for entity, score in carried.items()}
        longest_first = sorted(carried, key=lambda entity: (len(entity.entity), scores[entity]), reverse=True)
        decoded.append(_apart([*longest_first, *own], scores) if flat else scores)
    return decoded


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


def _apart(best_first: Iterable[Entity], scores: Mapping[Entity, float]) -> Scored:
    """Each entity that overlaps none kept before it."""
    kept, taken = {}, set[int]()
    for entity in best_first:
        if taken.isdisjoint(covered := range(entity.start_idx, entity.end_idx + 1)):
            kept[entity] = scores[entity]
            taken.update(covered)
    return kept
