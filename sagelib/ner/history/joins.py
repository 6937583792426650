"""Which short form stands for which full name. docs/globalpointer.md gives the rules."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from sagelib.ner.decoding import LONGEST_SURNAME
from sagelib.ner.entities import holds, is_title
from sagelib.ner.history.chapters import Mention
from sagelib.pointer.script import simplified

NEAR = 40  # sentences; a short form is joined only to someone who was named within so many before it
RIVAL = 2  # and only if nobody else whom it fits was named within so many before that
INTRODUCES = re.compile("(?<![太公王天])[子弟兄孙父]曰?$")  # as in 田儋子市, whose 市 is a new man
HIGH_OFFICES = ("将军", "丞相", "相国", "太尉")  # after a surname; 王太后 is not the 王恢 beside her


def joined(mentions: Sequence[Mention]) -> Iterator[tuple[str, str]]:
    """Yield the person of each mention in one chapter, and the reason if that is not the name itself."""
    bearers, last_named = _bearers(mentions), dict[str, int]()
    for number, sentence, (start, _, _, name) in mentions:
        fitting = bearers[name]
        near = sorted((number - last_named[full], full) for full in [*fitting, name] if full in last_named)
        is_new = bool(fitting and INTRODUCES.search(simplified(sentence.text[:start])))
        is_sure = near and near[0][0] <= NEAR and all(distance > near[0][0] + RIVAL for distance, _ in near[1:])
        person = near[0][1] if is_sure and not is_new else name
        if person != name or is_new or not fitting:  # A form that is left apart is no rival to a full name.
            last_named[person] = number
        yield person, fitting.get(person, "")


def _bearers(mentions: Sequence[Mention]) -> dict[str, dict[str, str]]:
    """Return, for each name, the fuller names of the chapter that it may stand for, each with the reason."""
    bearers, names = defaultdict[str, dict[str, str]](dict), {mention.entity.entity for mention in mentions}
    titled = {name for name in names if simplified(name[1:]) in HIGH_OFFICES}
    for _, sentence, entity in mentions:
        name, inner = entity.entity, [other for other in sentence.scores if holds(entity, other)]
        if is_title(entity, inner) or name in titled:
            states = (e.entity for e in inner if e.type == "LOC" and e.start_idx == entity.start_idx)
            if len(short := name.removeprefix(next(states, name))) > 1:
                bearers[short][name] = "title without its state"
        elif not (name.startswith("孝") or f"{name}侯" in names):  # 孝文 and 武安 are titles without their rank.
            for cut in range(1, min(len(name), LONGEST_SURNAME + 1)):
                bearers[name[cut:]][name] = "given name"
            for title in (title for title in titled if len(name) > 1 and title[0] == name[0]):
                bearers[title][name] = "surname and office"
    for bearer, courtesy in _courtesy_names(mentions):
        person = next(iter(bearers[bearer])) if len(bearers[bearer]) == 1 else bearer
        for name in {courtesy, person[0] + courtesy} - {person}:
            bearers[name][person] = "courtesy name"
    short_forms = {name for name, fitting in bearers.items() if fitting}
    for name in short_forms:  # 如 is no short form of 相如, which is itself one of 藺相如.
        bearers[name] = {full: reason for full, reason in bearers[name].items() if full not in short_forms}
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
