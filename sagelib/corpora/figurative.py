"""Readers of the public corpora that say where a metaphor is: cmre, configure and csr."""

import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from sagelib.corpora.splits import SPLITS
from sagelib.formats.layout import Record

CMRE_TYPES = ("喻体", "喻体动作", "喻体属性", "喻体部件", "本体")
# Fixed, so that scores on configure do not change with the rules by which users' documents are cut.
CONFIGURE_SENTENCE, CONFIGURE_LENGTHS = re.compile("[^。！？]+[。！？]*[”’」』]*"), range(4, 121)


def cmre(folder: Path) -> Iterator[Record]:
    """It holds BERT's tokens and not the text, so a character that BERT does not know is read as 〓."""
    for split in SPLITS:
        for line in (folder / "data" / f"{split}_data.jsonlines").read_text("utf-8").splitlines():
            yield _cmre_sentence(json.loads(line)) | {"split": split}


def _cmre_sentence(record: Record) -> Record:
    """The types say which span of a pair is the source. Where both are typed as targets, it is the second."""
    pieces = ["", *("〓" if token == "[UNK]" else token.removeprefix("##") for token in record["sentences"][0][1:-1])]
    edges, types = [0, *accumulate(map(len, pieces))], defaultdict(set)
    for span, name in record["spans_type"]:
        types[tuple(span)].add(CMRE_TYPES.index(name))
    metaphors = []
    for cluster in record["clusters"]:
        pair = cluster[::-1] if types[tuple(cluster[0])] == {len(CMRE_TYPES) - 1} else cluster
        source, target = ({"start_idx": edges[first], "end_idx": edges[last + 1] - 1} for first, last in pair)
        kind = CMRE_TYPES[min(types[tuple(pair[0])]) % (len(CMRE_TYPES) - 1)]
        metaphors.append({"source": source, "target": target, "kind": kind})
    return {"text": "".join(pieces), "metaphors": metaphors}


def configure(folder: Path) -> Iterator[Record]:
    """A sentence is figurative if it overlaps a 比喻 or a 比拟. Of the works in order, every second is for the test."""
    passages = defaultdict(list)
    for name, passage in json.loads((folder / "data" / "valid.json").read_bytes()).items():
        passages[name.partition("_")[0]].append(passage)
    for number, work in enumerate(sorted(passages)):
        for passage in passages[work]:
            figures = [unit for unit in passage["units"] if unit["fos"] in ("比喻", "比拟")]
            for match in CONFIGURE_SENTENCE.finditer(passage["fragment"]):
                if len(match[0]) in CONFIGURE_LENGTHS and match[0].strip():
                    here = (unit for unit in figures if unit["begin"] < match.end() and match.start() < unit["end"])
                    figure = min((unit["fos"] for unit in here), default=None)  # 比喻, if it has both
                    labels = {"figurative": bool(figure), "figure": figure}
                    yield {"text": match[0], **labels, "work": work, "split": ("train", "test")[number % 2]}


def csr_labels(folder: Path) -> Iterator[Record]:
    """A simile is a noun metaphor. The rest may be literal or hold a verb metaphor, so they have no label."""
    for split, is_simile, words in _csr(folder):
        yield {"text": "".join(word for word, _ in words), "label": "noun" if is_simile else None, "split": split}


def csr_spans(folder: Path) -> Iterator[Record]:
    """It marks only similes, mostly by their head words. It links nothing, so a target counts if it is the only one."""
    for split, _, words in _csr(folder):
        text, spans = "", {role: list[dict[str, int]]() for role in "vt"}  # vehicles and tenors
        for word, tag in words:
            if tag != "O":
                found = spans[tag[0]]
                start = found.pop()["start_idx"] if tag[1] in "me" and found else len(text)
                found.append({"start_idx": start, "end_idx": len(text + word) - 1})
            text += word
        target = spans["t"][0] if len(spans["t"]) == 1 else None
        yield {"text": text, "metaphors": [{"source": span, "target": target} for span in spans["v"]], "split": split}


def _csr(folder: Path) -> Iterator[tuple[str, bool, list[tuple[str, str]]]]:
    with zipfile.ZipFile(folder / "Chinese-Simile-Recognition-Dataset.zip") as archive:
        for split in SPLITS:
            content = archive.read(f"Chinese-Simile-Recognition-Dataset-{split.title()}.tsv").decode("utf-8")
            for block in content.strip().split("\r\n\r\n"):
                kind, *tokens = block.split("\r\n")
                yield split, kind == "simile", [token.rpartition("\t")[::2] for token in tokens]
