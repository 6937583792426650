"""How far our labels on the Shiji agree with a second labelling, and with c-clue's. Needs shiji and c-clue.

python -m benchmarks.shiji_agreement

c-clue has another edition, in simplified script, so the two texts are aligned by character. Its labels are flat and
have no dates, so ours are cut down to their outermost spans of the other types.
"""

from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate

import pandas as pd

import sagelib
from sagelib.ner.entities import Entity, moved, overlapping
from sagelib.ner.partial import INNER, as_marked
from sagelib.ner.scores import score
from sagelib.pointer.script import simplified
from tools.second_standard import labelled_shiji

PASSAGES = {"5.2": (257, 273), "5.20": (179, 210), "5.22": (273, 291)}  # rows of c-clue's train split
OUR_TYPES = {"PER": "PER", "LOC": "LOC", "ORG": "LOC", "JOB": "OFI", "BOO": "BOOK"}  # c-clue's ORG is mostly states


def as_one_text(rows: pd.DataFrame) -> tuple[str, list[Entity]]:
    starts = accumulate(map(len, rows["text"]), initial=0)
    entities = [entity for own, start in zip(rows["entities"], starts, strict=False) for entity in moved(own, start)]
    return simplified("".join(rows["text"])), entities


def aligned(chapter: str) -> tuple[list[Entity], list[Entity]]:
    """Return c-clue's entities and all of ours, at our offsets, where both editions have the same characters."""
    theirs, labels = as_one_text(sagelib.read("c-clue:train", "ner")[slice(*PASSAGES[chapter])])
    text, ours = as_one_text(sagelib.read(f"shiji:{chapter}", "ner"))
    blocks = SequenceMatcher(None, theirs, text, autojunk=False).get_matching_blocks()
    at = {a + n: b + n for a, b, size in blocks if size > 1 for n in range(size)}
    shared = set(at.values())
    return (
        [
            Entity.at(text, at[start], at[end], OUR_TYPES[kind])
            for start, end, kind, _ in labels
            if kind in OUR_TYPES and {start, end} <= at.keys()
        ],
        [Entity.at(text, *entity[:3]) for entity in ours if set(entity[:2]) <= shared],
    )


def differences(theirs: list[Entity], ours: list[Entity]) -> Iterator[tuple[str, str]]:
    """Yield the kind of each difference, with the name."""
    flat = as_marked(ours, ("TIME", INNER))
    for entity in set(theirs) - set(flat):
        others = list(overlapping(entity, flat))
        if any(other[:2] == entity[:2] for other in others):
            yield "another type", f"{entity.entity} {entity.type}"
        elif entity in ours:
            yield "inside one of ours", entity.entity
        else:
            yield "other boundaries" if others else "only c-clue marks it", entity.entity
    yield from (("only we mark it", entity.entity) for entity in flat if not any(overlapping(entity, theirs)))


def report(name: str, first: list[list[Entity]], second: list[list[Entity]]) -> None:
    scores = score(first, second)
    for kind, own in {"all": scores, **scores["per_type"]}.items():
        rates = ", ".join(f"{key} {100 * own[key]:.1f}" for key in ("precision", "recall", "f1"))
        print(f"{name}, {kind}: {rates}, of {own['support']:,}")


if __name__ == "__main__":
    first, second = (list(labelled_shiji(f"test-{name}.jsonl")["entities"]) for name in ("first", "second"))
    report("The second labelling against the first", first, second)
    pairs = list(map(aligned, PASSAGES))
    report("Ours against c-clue", [pair[0] for pair in pairs], [as_marked(pair[1], ("TIME", INNER)) for pair in pairs])
    found = sorted(difference for pair in pairs for difference in differences(*pair))
    for kind, count in Counter(kind for kind, _ in found).most_common():
        names = Counter(name for own, name in found if own == kind).most_common(12)
        print(f"{kind}: {count} ({', '.join(f'{name} {n}' for name, n in names)})")
