"""Warnings about a file that was read, but perhaps not as its owner meant."""

import logging
import re

from sagelib.errors import excerpt
from sagelib.formats import documents
from sagelib.formats.characters import normalised
from sagelib.formats.records import SourceFile

log = logging.getLogger(__name__)

CHINESE = re.compile("[〇\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
LOST = re.compile(r"[?\ufffd]{2}")  # what is left of Chinese that was saved in an encoding without it


def warn_of_doubts(file: SourceFile, texts: list[str]) -> None:
    if file.is_document:
        _warn_of_layout(file, texts)
    _warn_of_no_chinese(file, texts)


def _warn_of_no_chinese(file: SourceFile, texts: list[str]) -> None:
    odd = [text for text in texts if not CHINESE.search(normalised(text))]
    if lost := [text for text in odd if LOST.search(text) or text.strip() == "?"]:
        advice = "The file was saved in an encoding that has no Chinese; save the original again, as UTF-8."
        found, what = lost, "are question marks"
    elif odd:
        advice = "The models read only Chinese. Check the column and the encoding."
        found, what = odd, "have no Chinese"
    else:
        return
    log.warning(
        "%s: %d of its %d texts %s, such as %s. %s", file.path, len(found), len(texts), what, excerpt(found[0]), advice
    )


def _warn_of_layout(file: SourceFile, paragraphs: list[str]) -> None:
    if not file.layout.wrapped and documents.looks_wrapped(paragraphs):
        log.warning(
            "%s: its lines seem to break in the middle of sentences. If so, add --wrapped (in Python, wrapped=True).",
            file.path,
        )
    if file.ending == ".txt" and (tabbed := [text for text in paragraphs if "\t" in text.strip()]):
        log.warning(
            "%s: a tab is read as text in %s. If this is a table, give it a header.", file.path, excerpt(tabbed[0])
        )
