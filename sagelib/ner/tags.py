"""From a tagger's output to entities."""

from collections.abc import Sequence

from sagelib.formats.tags import spans
from sagelib.ner.entities import Entity


def from_tags(tokens: Sequence[str], tags: Sequence[str]) -> list[Entity]:
    """The entities that BIO, BIOES or BMES tags mark, with one tag for each token."""
    text = "".join(tokens)
    return [Entity.at(text, *span) for span in spans(tokens, tags)]
