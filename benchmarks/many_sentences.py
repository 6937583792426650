"""Whether `sagelib predict` grows in step with its file: ten times the sentences, from raw text and an empty cache.

python benchmarks/many_sentences.py MODEL [SENTENCES]

The smaller file has 5,500 sentences unless another number is given. Needs ccl2018, and Linux or macOS.
"""

import sys
import tempfile
from itertools import cycle
from pathlib import Path

from record_run import measure

from sagelib.metaphor.corpus import read
from sagelib.storage.files import write_text

if __name__ == "__main__":
    model, fewer = str(Path(sys.argv[1]).resolve()), int(sys.argv[2]) if sys.argv[2:] else 5500
    texts, costs = [" ".join(text.split()) for text in read("ccl2018")["text"]], []
    for count in (1, fewer, 10 * fewer):
        with tempfile.TemporaryDirectory() as name:
            # A number makes each line different, so that none is spared its parse.
            lines = (f"{number:06d}：{text}\n" for number, text in zip(range(count), cycle(texts)))
            write_text(Path(name, "in.txt"), "".join(lines))
            costs.append(measure(["predict", model, "in.txt", "--output", "out.jsonl"], Path(name)))
        print(f"{count:,} sentences: {costs[-1][0]} s, {costs[-1][1]} GB", flush=True)
    (start, _), (short, small), (long, large) = costs
    print(
        f"Ten times the sentences take {long / short:.1f} times as long, or {(long - start) / (short - start):.1f} "
        f"without the start-up, and {large / small:.2f} times the memory."
    )
