"""Correcting the entities of a sentence, and making the same correction wherever its words stand."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from sagelib.ner.entities import Entity, overlapping


class Edit(NamedTuple):
    """One correction: some words become an entity of this type or, if `removes`, stop being one."""

    words: str
    type: str
    removes: bool = False
    over: frozenset[str] = frozenset()  # the words of the marks that they overlapped, where the edit was made

    @classmethod
    def marking(cls, new: Entity, entities: Iterable[Entity]) -> "Edit":
        return cls(new.entity, new.type, over=frozenset(old.entity for old in overlapping(new, entities)))

    def repeated(self, text: str, entities: list[Entity], flat: bool) -> tuple[list[Entity], int]:
        """Return a sentence's entities with this correction made at every mention, and the number of those.

        Words inside a longer mark, as 相如 is in 藺相如, are no mention, unless the edit was made inside those words
        too. One character is often a common word, so an edit that changed a mark of one changes only other marks.
        """
        if self.removes:
            kept = [entity for entity in entities if (entity.entity, entity.type) != (self.words, self.type)]
            return kept, len(entities) - len(kept)
        count = 0
        for match in re.finditer(re.escape(self.words), text):
            new = Entity.at(text, match.start(), match.end() - 1, self.type)
            over = {old.entity for old in overlapping(new, entities)}
            is_part = any(words not in self.words for words in over - self.over)
            is_plain_word = len(self.words) == 1 and self.over and not over
            if not (new in entities or is_part or is_plain_word):
                entities, count = with_entity(entities, new, flat), count + 1
        return entities, count


def with_entity(entities: list[Entity], new: Entity, flat: bool) -> list[Entity]:
    """Add an entity. It replaces any on the same span or, where labels are flat, any that it overlaps."""
    replaced = {old for old in overlapping(new, entities) if flat or old[:2] == new[:2]}
    return sorted({*entities, new} - (replaced - {new}))
