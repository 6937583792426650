"""What the workbook downloads: how to tell that each thing is here, and how to get it."""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from sagelib import hub
from sagelib.corpora.corpus import Corpus
from sagelib.corpora.public import CORPORA
from sagelib.errors import UserError
from sagelib.settings import BERT
from sagelib.syntax import ltp_parser, parsers, spacy_parser

log = logging.getLogger(__name__)


class Resource(NamedTuple):
    what: str
    without_it: str
    is_here: Callable[[], object]
    get: Callable[[], object]


def _corpus(corpus: Corpus) -> Resource:
    what = f"a corpus labelled by {corpus.credit}; terms: {corpus.terms}"
    return Resource(what, corpus.without_it, lambda: not corpus.faulty(), corpus.fetch)


def _hub_model(name: str, without_it: str) -> Resource:
    return Resource(f"the model {name}", without_it, partial(hub.find, name), partial(hub.get, name))


RESOURCES = {
    **{name: _corpus(corpus) for name, corpus in CORPORA.items()},
    "spacy": Resource(
        f"the parser {spacy_parser.DEFAULT_MODEL}; terms: MIT",
        "only the presets of SaGE that name it, and comparisons with it, are lacking",
        spacy_parser.find,
        spacy_parser.fetch,
    ),
    "encoder": _hub_model(BERT, "no model runs, and only spaCy or LTP can parse"),
    "ltp": Resource(
        f"the paper's parser, {ltp_parser.DEFAULT_MODEL}; terms: free for research with credit, paid for commerce",
        "ud parses instead, and the paper preset cannot run",
        parsers.ltp_is_verified,
        parsers.verify_ltp,
    ),
}
FIRST = ("ccl2018", "encoder")  # notebook 00 and the ready models use these, so workbook.py fetches them at the start


def fetch(names: Sequence[str]) -> bool:
    """Get each named thing that is not here yet. One failure does not stop the rest. True if all are here."""
    if unknown := [name for name in names if name not in RESOURCES and "/" not in name]:
        raise UserError(f"there is nothing to fetch named {unknown[0]!r}; use {', '.join(RESOURCES)} or a Hub name")
    complete = True
    for name in names or RESOURCES:
        resource = RESOURCES.get(name) or _hub_model(name, "settings that name it cannot run")
        log.info("%s: %s", name, resource.what)
        try:
            if not resource.is_here():
                resource.get()
            log.info("  ready")
        except (UserError, OSError) as error:
            log.warning("  NOT HERE: %s\n  Without it, %s.", error, resource.without_it)
            complete = False
    return complete
