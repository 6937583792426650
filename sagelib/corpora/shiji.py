"""The corpus `shiji`: seventy biographies, a part of which has our stand-off labels. See data/README.md."""

import csv
import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from sagelib import paths
from sagelib.formats.editions import kanripo
from sagelib.formats.layout import Record
from sagelib.formats.sentences import cut
from sagelib.formats.text import entity_record

LABELS = paths.bundled("data") / "labels" / "shiji"
TITLE = re.compile(r"(\d+\.\d+)《(.+?)第?[一二三四五六七八九十]+》")


def shiji(folder: Path, labels: str = "labels.jsonl", in_context: bool = False) -> Iterator[Record]:
    """Yield each sentence, with its `chapter`. Only a labelled one has a split.

    Args:
        folder: of the downloaded edition.
        labels: a file in `LABELS`.
        in_context: whether to follow the paper's second standard, in place of its first.
    """
    records = map(json.loads, (LABELS / labels).read_text("utf-8").splitlines())
    labelled = {(record["chapter"], record["paragraph"]): record for record in records}
    chapters = csv.DictReader((LABELS / "chapters.csv").read_text("utf-8").splitlines())
    splits = {chapter["chapter"]: chapter["split"] for chapter in chapters}
    for number, title, paragraphs in _chapters(folder):
        chapter = f"{number} {title}"  # Excel would turn a bare 5.10 into 5.1.
        for paragraph, text in enumerate(paragraphs, 1):
            own = labelled.get((number, paragraph))
            place = {"chapter": chapter, "split": splits[number] if own else None, "paragraph": paragraph}
            for offset, sentence in _sentences(text, own, in_context):
                yield sentence | place | {"offset": offset}


def _chapters(folder: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Yield each chapter's number, title and paragraphs."""
    paragraphs = [text for _, text in kanripo((folder / "KR2a0001_500.txt").read_text("utf-8"))]
    titles = {at: title for at, text in enumerate(paragraphs) if (title := TITLE.fullmatch(text))}
    for start, stop in pairwise([*titles, len(paragraphs)]):
        yield titles[start][1], titles[start][2], paragraphs[start + 1 : stop]


def _sentences(paragraph: str, labels: Record | None, in_context: bool) -> Iterator[tuple[int, Record]]:
    """Labels give their own sentence ends. An entity has a second type if the two standards differ on it."""
    if labels is None:
        yield from ((offset, {"text": text, "entities": None}) for offset, text in cut(paragraph))
        return
    spans = [(first, last, types[-1 if in_context else 0]) for first, last, *types in labels["entities"]]
    for start, stop in pairwise([0, *labels["ends"]]):
        here = [(first - start, last - start, kind) for first, last, kind in spans if start <= first < stop]
        yield start, entity_record(paragraph[start:stop], here)
