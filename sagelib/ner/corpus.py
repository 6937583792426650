"""Entity corpora as DataFrames: `text`, and `entities`, a sorted list of `Entity` (or None for unlabelled text)."""

from collections.abc import Iterator
from functools import partial

from sagelib.corpora import public
from sagelib.corpora.corrections import Corrections
from sagelib.corpora.public import SONG
from sagelib.corpora.sources import Reader
from sagelib.formats.layout import Record
from sagelib.formats.sentences import cut
from sagelib.formats.text import moved_into
from sagelib.ner.entities import Entity, moved, within
from sagelib.ner.formats import records_of, to_corpus
from sagelib.syntax.conllu import placed_sentences


def in_sentences(text: str, entities: list[Entity]) -> Iterator[tuple[int, str, list[Entity]]]:
    """Each sentence's offset, its text, and its entities. None is cut in two."""
    for offset, sentence in cut(text, (entity[:2] for entity in entities)):
        yield offset, sentence, moved(within(entities, offset, offset + len(sentence)), -offset)


def _divide(row: Record) -> Iterator[tuple[int, Record]]:
    for offset, text, entities in in_sentences(row["text"], row["entities"] or []):
        yield offset, row | {"text": text, "entities": None if row["entities"] is None else entities}


def _move(entities: list[Entity], by: int, text: str) -> list[Entity]:
    return [Entity.at(text, *moved_into(text, start, end, by), kind) for start, end, kind, _ in entities]


READER = Reader(placed_sentences, "ner", ["entities"], records_of, to_corpus, _divide, move=_move)
read, corrections, available = READER.read, partial(Corrections, READER), partial(public.available, SONG)
