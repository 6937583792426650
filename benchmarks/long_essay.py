"""Whether a book costs a mapping model more memory than an essay does. Needs configure, and Linux or macOS.

python benchmarks/long_essay.py MODEL
"""

import sys
import tempfile
from itertools import cycle
from pathlib import Path

from record_run import measure

from sagelib.mapping.corpus import read
from sagelib.storage.files import write_text

SENTENCES_IN_A_PARAGRAPH = 8


def prose(characters: int) -> str:
    """The sentences of configure in order, and from the first again when they run out."""
    sentences, text = cycle(read("configure")["text"]), ""
    while len(text) < characters:
        text += "".join(next(sentences).strip() for _ in range(SENTENCES_IN_A_PARAGRAPH)) + "\n"
    return text[:characters]


if __name__ == "__main__":
    model, costs = str(Path(sys.argv[1]).resolve()), []
    for characters in (30_000, 300_000):
        with tempfile.TemporaryDirectory() as name:
            write_text(Path(name, "essay.txt"), prose(characters))
            costs.append(measure(["predict", model, "essay.txt", "--output", "essay.html"], Path(name)))
        print(f"{characters:,} characters: {costs[-1][0]} s, {costs[-1][1]} GB", flush=True)
    seconds, memory = (long / short for short, long in zip(*costs, strict=True))
    print(
        f"Ten times the text takes {seconds:.1f} times as long, start-up included, and {memory:.2f} times the memory."
    )
