"""Who was given which office, and the dates. docs/globalpointer.md gives the rules."""

import re
from collections.abc import Sequence

import pandas as pd

from sagelib.ner.entities import Entity
from sagelib.ner.history.chapters import WHERE, Mention, chapters_of, outermost
from sagelib.ner.report import Sentence
from sagelib.pointer.script import simplified

# These read a sentence in simplified script, in which each outermost entity is its type's first letter, repeated.
GIVES = re.compile(r"(?:[为拜迁封除补任]|号曰|[官位P]至)L*之?(?:O+、)*$")
APPOINTS = re.compile("[以拜封立召用迁徙]")
OTHER_HOLDER = re.compile("[以拜封立召用迁徙子女弟兄姊父孙]")  # someone with no name, as in 以其子為郎
UNREAL = re.compile("[欲愿请不毋勿弗未非岂]")
NOT_THE_HOLDER = re.compile("P[^P]*[子女弟兄姊父孙][^P]*$|代P+[^P]*$")  # a relative, or the one who is replaced
CLAUSE_ENDS = re.compile("[，；：︰「『“]")


def find_offices(rows: pd.DataFrame, people: pd.DataFrame, column: str = "predicted") -> pd.DataFrame:
    """Return a row for each `office` that a `person` is said to get or hold, with its `sentence`, in the text's order.

    Args:
        rows: as `predict` gives them.
        people: their mentions of people, as `find_people` gives them.
        column: `predicted`, or `entities` for the labels.
    """
    person_at, table = dict(zip(people[WHERE].itertuples(index=False), people["person"], strict=True)), []
    for sentences in chapters_of(rows, column):
        for number, sentence in enumerate(sentences):
            for office in outermost(sentence, "OFI"):
                if holder := _holder(office, sentences, number):
                    person = person_at.get(holder.where, holder.entity.entity)
                    table.append((*Mention(number, sentence, office).where, person, office.entity))
    return pd.DataFrame(table, columns=[*WHERE, "person", "office"], dtype=object)


def find_dates(rows: pd.DataFrame, column: str = "predicted") -> pd.DataFrame:
    """Return a row for each whole `date`, with its `sentence`, in the text's order."""
    sentences = [sentence for chapter in chapters_of(rows, column) for sentence in chapter]
    dates = [Mention(n, sentence, date) for n, sentence in enumerate(sentences) for date in outermost(sentence, "TIME")]
    return pd.DataFrame([(*date.where, date.entity.entity) for date in dates], columns=[*WHERE, "date"], dtype=object)


def _holder(office: Entity, sentences: Sequence[Sentence], number: int) -> Mention | None:
    """Return the mention of whoever is given this office of a chapter's sentence, if the text makes that plain."""
    sentence = sentences[number]
    masked = _masked(sentence)
    clause = CLAUSE_ENDS.split(masked[: office.start_idx])[-1]
    if not (verb := GIVES.search(clause)) or UNREAL.search(clause) or masked[office.end_idx + 1 :].startswith("P"):
        return None
    named = [Mention(number, sentence, e) for e in outermost(sentence, "PER") if e.end_idx < office.start_idx]
    if "P" in clause:
        is_giver = APPOINTS.search(clause[: verb.start() + 1].rpartition("P")[2])  # as the king is in 王以為將
        return None if is_giver or NOT_THE_HOLDER.search(clause) else named[-1]
    if OTHER_HOLDER.search(clause[: verb.start()].rstrip("以拜封立召用迁徙自")):
        return None
    if not named and number:
        named = [Mention(number - 1, sentences[number - 1], e) for e in outermost(sentences[number - 1], "PER")]
    subjects = [mention for mention in named if not mention.entity.entity.endswith(("王", "帝", "后", "祖"))]
    return subjects[0] if len({mention.entity.entity[-1] for mention in subjects}) == 1 else None


def _masked(sentence: Sentence) -> str:
    characters = list(simplified(sentence.text))
    for start, end, kind, name in outermost(sentence):
        characters[start : end + 1] = kind[0] * len(name)
    return "".join(characters)
