"""The corpus `essays`: six authors' books, a part of which has our stand-off labels. See data/README.md."""

import csv
import html
import json
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import itemgetter
from pathlib import Path

from sagelib import paths
from sagelib.formats.layout import Record
from sagelib.formats.sentences import cut

LABELS = paths.bundled("data") / "labels" / "essays"


def essays(folder: Path, labels: str = "labels.jsonl") -> Iterator[Record]:
    """Yield each sentence, with its `author`, and its work as `chapter`. Only a labelled one has a split."""
    records = map(json.loads, (LABELS / labels).read_text("utf-8").splitlines())
    labelled = {(record["author"], record["line"]): record for record in records}
    contents = csv.DictReader((LABELS / "works.csv").read_text("utf-8").splitlines())
    for (author, book), works in groupby(contents, itemgetter("author", "book")):
        lines = dict(enumerate(map(str.strip, (folder / "books/近代" / book).read_text("utf-8-sig").split("\n")), 1))
        splits = {int(work["line"]): work["split"] for work in works}  # by the line of each work's title
        for first, stop in pairwise([*splits, len(lines) + 1]):
            work, split = {"author": author, "chapter": html.unescape(lines[first])}, splits[first]
            for paragraph, line in enumerate(filter(lines.get, range(first + 1, stop)), 1):
                own = labelled.get((author, line))
                for offset, sentence in _sentences(lines[line], own):
                    yield sentence | work | {"split": split if own else None, "paragraph": paragraph, "offset": offset}


def _sentences(paragraph: str, labels: Record | None) -> Iterator[tuple[int, Record]]:
    """Labels give their own sentence ends, so that no change to `cut` can move them."""
    if labels is None:
        yield from ((offset, {"text": text, "metaphors": None}) for offset, text in cut(paragraph))
        return
    for start, stop in pairwise([0, *labels["ends"]]):
        here = [dict(metaphor) for metaphor in labels["metaphors"] if start <= metaphor["source"][0] < stop]
        for metaphor in here:
            for role in filter(metaphor.get, ("source", "target")):
                metaphor[role] = {"start_idx": metaphor[role][0] - start, "end_idx": metaphor[role][1] - start}
        yield start, {"text": paragraph[start:stop], "metaphors": here}
