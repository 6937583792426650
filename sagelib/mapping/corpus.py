"""Mapping corpora as DataFrames: `text`, and `metaphors`, a list of `Metaphor` (or None for unlabelled text)."""

from collections.abc import Iterator
from functools import partial

from sagelib.corpora import public
from sagelib.corpora.corrections import Corrections
from sagelib.corpora.sources import Reader, without_label
from sagelib.formats.layout import Record
from sagelib.formats.sentences import cut
from sagelib.formats.text import MAX_CHARACTERS, moved_into
from sagelib.mapping.formats import records_of, to_corpus
from sagelib.mapping.metaphors import Metaphor, Span
from sagelib.syntax.conllu import placed_sentences


def _divide(row: Record) -> Iterator[tuple[int, Record]]:
    """A source stays in one sentence with its target."""
    metaphors = row["metaphors"] or []
    reach = [(min(m.spans).start_idx, max(span.end_idx for span in m.spans)) for m in metaphors]
    sentences = cut(row["text"], reach)
    for offset, text in sentences:
        here = _move([m for m in metaphors if 0 <= m.source.start_idx - offset < len(text)], -offset, text)
        kept = without_label(row, "figurative") if len(sentences) > 1 else row
        yield offset, kept | {"text": text, "metaphors": None if row["metaphors"] is None else here}


def _move(metaphors: list[Metaphor], by: int, text: str) -> list[Metaphor]:
    def moved(span: Span) -> Span:
        return Span.at(text, *moved_into(text, span.start_idx, span.end_idx, by))

    return [m._replace(source=moved(m.source), target=m.target and moved(m.target)) for m in metaphors]


ANSWERS = ["metaphors", "figurative"]
READER = Reader(placed_sentences, "mapping", ANSWERS, records_of, to_corpus, _divide, MAX_CHARACTERS, _move)
read, corrections, available = READER.read, partial(Corrections, READER), partial(public.available, "cmre")
