"""Which short form stands for which full name. docs/globalpointer.md gives the rules."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sagelib.ner.decoding import full_names, given_names
from sagelib.ner.entities import TITLES
from sagelib.ner.history.chapters import Mention
from sagelib.ner.report import Sentence
from sagelib.pointer.script import simplified

NEAR = 40  # sentences; a common name is joined only to someone who was named within so many before it
RIVAL = 2  # sentences; no name is joined if the last two people whom it fits were named so close together
SURE_CHARACTER = 4.0  # One character is often a common word, so it needs this score somewhere in the chapter.
INTRODUCES = re.compile("(?<![太公王天])[子弟兄孙父]曰?$")  # as in 田儋子市, whose 市 is a new man
HIGH_OFFICES = ("将军", "丞相", "相国", "太尉")  # after a surname; 王太后 is not the 王恢 beside her


def joined(sentences: Sequence[Sentence], mentions: Sequence[Mention]) -> Iterator[tuple[str, str]]:
    """Yield the person of each mention in one chapter, and the reason if that is not the name itself."""
    bearers, last_named = _bearers(sentences, mentions), dict[str, int]()
    for number, sentence, (start, _, _, name) in mentions:
        fitting = bearers[name]
        near = sorted((number - last_named[full], full) for full in [*fitting, name] if full in last_named)
        is_new = bool(fitting and INTRODUCES.search(simplified(sentence.text[:start])))
        is_near = bool(near) and (near[0][0] <= NEAR or not is_common(name))
        is_sure = is_near and all(distance > near[0][0] + RIVAL for distance, _ in near[1:])
        person = near[0][1] if is_sure and not is_new else name
        if person != name or is_new or not fitting:  # A form that is left apart is no rival to a full name.
            last_named[person] = number
        yield person, fitting.get(person, "")


def is_common(name: str) -> bool:
    """Return whether many men bear a name, as they do 勝, 趙王 and 桓公."""
    return name[1:] in ("", "王", "公", "侯")


def _bearers(sentences: Sequence[Sentence], mentions: Sequence[Mention]) -> dict[str, dict[str, str]]:
    """Return, for each name, the fuller names of the chapter that it may stand for, each with the reason."""
    bearers, names = defaultdict[str, dict[str, str]](dict), {mention.entity.entity for mention in mentions}
    titled = {name for name in names if simplified(name[1:]) in HIGH_OFFICES}
    for name in sorted(full_names(sentence.scores for sentence in sentences) - titled):
        for form in given_names(name):
            bearers[form][name] = "given name"
        for title in (title for title in titled if title[0] == name[0]):
            bearers[title][name] = "surname and office"
    for _, sentence, entity in mentions:
        states = (e for e in sentence.scores if e.type == "LOC" and e.start_idx == entity.start_idx)
        short = entity.entity.removeprefix(next((state.entity for state in states), entity.entity))
        if len(short) > 1 and short.endswith(TITLES):
            bearers[short][entity.entity] = "title without its state"
    sure = {e.entity for _, sentence, e in mentions if (sentence.scores[e] or math.inf) > SURE_CHARACTER}
    for name in names - sure:
        if len(name) == 1:
            bearers[name].clear()
    for bearer, courtesy in _courtesy_names(mentions):
        person = next(iter(bearers[bearer])) if len(bearers[bearer]) == 1 else bearer
        for name in {courtesy, person[0] + courtesy} - {person}:
            bearers[name][person] = "courtesy name"
    return bearers


def _courtesy_names(mentions: Sequence[Mention]) -> Iterator[tuple[str, str]]:
    """Yield each name that 字 introduces, after its bearer: the name right before 字, or else the subject."""
    for at, (number, sentence, entity) in enumerate(mentions):
        if not (cue := re.search("[，、]?字曰?$", sentence.text[: entity.start_idx])):
            continue
        here = [mention.entity for mention in mentions[:at] if mention.number == number]
        beside = [other for other in here if other.end_idx + 1 == cue.start()]
        if subjects := beside or here or [m.entity for m in mentions[:at] if m.number == number - 1]:
            yield subjects[0].entity, entity.entity
