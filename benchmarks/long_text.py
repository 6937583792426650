"""What an unpunctuated chapter costs an entity model, in F1, time and memory. Needs song-gaoseng-zhuan.

python benchmarks/long_text.py MODEL
"""

import json
import sys
import tempfile
import unicodedata
from itertools import accumulate
from pathlib import Path

import pandas as pd
from record_run import measure

from sagelib.ner.corpus import read
from sagelib.ner.entities import Entity
from sagelib.storage.files import write_json


def as_chapter(rows: pd.DataFrame) -> dict[str, object]:
    """All the sentences as one text with no punctuation, and their entities at their new offsets."""
    text, entities = "", []
    for sentence, found in zip(rows["text"], rows["entities"], strict=True):
        kept = ["" if unicodedata.category(character).startswith("P") else character for character in sentence]
        at = list(accumulate(map(len, kept), initial=len(text)))
        text += "".join(kept)
        entities += [Entity.at(text, at[e.start_idx], at[e.end_idx + 1] - 1, e.type)._asdict() for e in found]
    return {"text": text, "entities": entities}


if __name__ == "__main__":
    model, dev = str(Path(sys.argv[1]).resolve()), read("song-gaoseng-zhuan:dev")
    with tempfile.TemporaryDirectory() as name:
        scratch, costs = Path(name), []
        for rows in (dev[: len(dev) // 10], dev):
            chapter = as_chapter(rows)
            write_json(scratch / "chapter.json", [chapter])
            costs.append(measure(["evaluate", model, "chapter.json", "--output", "scores.json"], scratch))
            f1 = json.loads((scratch / "scores.json").read_bytes())["f1"]
            print(f"{len(str(chapter['text'])):,} characters: F1 {100 * f1:.1f}, {costs[-1][0]} s, {costs[-1][1]} GB")
    seconds, memory = (long / short for short, long in zip(*costs, strict=True))
    print(
        f"Ten times the text takes {seconds:.1f} times as long, start-up included, and {memory:.2f} times the memory."
    )
