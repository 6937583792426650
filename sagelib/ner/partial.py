"""Corpora that mark less than the model finds. What one never marks is neither right nor wrong in it."""

from collections.abc import Collection, Iterable, Sequence

import torch
from torch import Tensor

from sagelib.ner.entities import Entity, places

INNER = "inner"  # stands among the types for any entity inside another
ENOUGH = 1000  # entities; with fewer, a type may be absent by chance


def nests(labels: Iterable[Iterable[Entity]]) -> bool:
    return any(place.depth for entities in labels for place in places(entities).values())


def never_marked(labels: Collection[list[Entity]], types: Sequence[str]) -> tuple[str, ...]:
    """Return those of the types, and `INNER`, that a corpus never uses. A small one is taken to mark them all."""
    if sum(map(len, labels)) < ENOUGH:
        return ()
    used = {entity.type for entities in labels for entity in entities} | ({INNER} if nests(labels) else set())
    return tuple(kind for kind in (*types, INNER) if kind not in used)


def as_marked(entities: Iterable[Entity], unmarked: Collection[str]) -> list[Entity]:
    """Return a model's entities as such a corpus would have them. A name inside an unmarked date is not inner there."""
    kept = places(entity for entity in entities if entity.type not in unmarked)
    return [entity for entity, place in kept.items() if not (place.depth and INNER in unmarked)]


def unjudged(is_entity: Tensor, types: Sequence[str], unmarked: Collection[str]) -> Tensor:
    """From one text's labels, [types, length, length], return the spans of which they say nothing, in that shape."""
    unknown = torch.zeros_like(is_entity)
    if INNER in unmarked:
        is_labelled = is_entity.any(0)
        for start, end in is_labelled.nonzero().tolist():
            unknown[:, start : end + 1, start : end + 1] = True
        unknown &= ~is_labelled
    unknown[[kind in unmarked for kind in types]] = True
    return unknown
