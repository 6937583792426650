"""From the mentions of a text to its people, and to their index."""

import os
from collections.abc import Iterable

import pandas as pd

from sagelib.ner.entities import Entity, places
from sagelib.ner.history.chapters import WHERE, Mention, chapters_of
from sagelib.ner.history.joins import is_common, joined
from sagelib.ner.history.table import CORRECTED, with_table
from sagelib.ner.report import Sentence


def find_people(
    rows: pd.DataFrame, table: str | os.PathLike[str] | None = None, column: str = "predicted"
) -> pd.DataFrame:
    """Return a row for each mention of a person, with its `name` as it stands and the `person` that it means.

    Args:
        rows: as `predict` gives them.
        table: an .xlsx or .csv file in which to correct the people. It is made if it is not there. What you type over
            a `person` in it is followed, and is kept when the other rows are brought up to date.
        column: `predicted`, or `entities` for the labels.

    Returns:
        The mentions, in the text's order. `reason` says why a name was joined to another, and is blank if it was not.
        Among several chapters, a name that many bear, such as 趙王 or 勝, is another person in each.
    """
    found = []
    for sentences in chapters_of(rows, column):
        mentions = [Mention(n, sentence, e) for n, sentence in enumerate(sentences) for e in _persons(sentence)]
        for mention, (person, reason) in zip(mentions, joined(sentences, mentions), strict=True):
            found.append((*mention.where, mention.entity.entity, person, reason))
    people = pd.DataFrame(found, columns=[*WHERE, "name", "person", "reason"], dtype=object)
    if table is not None:
        people = with_table(people, table)
    if people["chapter"].nunique() > 1:
        is_apart = people["person"].map(is_common) & (people["reason"] != CORRECTED)
        people.loc[is_apart, "person"] += " (" + people["chapter"][is_apart] + ")"
    return people


def index_of(people: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each person of `find_people`, the most mentioned first, with their names and paragraphs."""
    entries = []
    for person, own in people.groupby("person", sort=False):
        chapters = own.groupby("chapter", sort=False)["paragraph"]
        where = "; ".join(f"{chapter}: {_distinct(paragraphs)}" for chapter, paragraphs in chapters)
        entries.append((person, _distinct(own["name"]), len(own), len(chapters), where))
    index = pd.DataFrame(entries, columns=["person", "names", "mentions", "chapters", "paragraphs"])
    return index.sort_values("mentions", ascending=False, kind="stable", ignore_index=True)


def _persons(sentence: Sentence) -> list[Entity]:
    """A name inside a date counts, but one inside another name, as 丹 is in 太子丹, is the same mention."""
    persons = places(entity for entity in sentence.scores if entity.type == "PER")
    return [person for person, place in persons.items() if not place.depth]


def _distinct(cells: Iterable[object]) -> str:
    return " ".join(dict.fromkeys(map(str, cells)))
