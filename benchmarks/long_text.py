"""What an unpunctuated chapter costs an entity model, in F1, time and memory.

python benchmarks/long_text.py MODEL [CORPUS]

It reads the dev split of the corpus, which is song-gaoseng-zhuan if none is named.
"""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd
from record_run import measure

from sagelib.ner.corpus import SONG, read
from sagelib.ner.entities import moved, unpunctuated
from sagelib.storage.files import write_json


def as_chapter(rows: pd.DataFrame) -> dict[str, object]:
    """All the sentences as one text with no punctuation, and their entities at their new offsets."""
    text, entities = "", []
    for bare, found in map(unpunctuated, rows["text"], rows["entities"]):
        entities += [entity._asdict() for entity in moved(found, len(text))]
        text += bare
    return {"text": text, "entities": entities}


if __name__ == "__main__":
    model, dev = str(Path(sys.argv[1]).resolve()), read(f"{sys.argv[2] if sys.argv[2:] else SONG}:dev")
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
