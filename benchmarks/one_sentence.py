"""How long `sagelib predict` takes for one new sentence, here and in another copy of the workbook, such as a release.

python benchmarks/one_sentence.py OTHER_COPY MODEL ...

The two take turns, each with an empty cache, and the times are medians.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sagelib import paths

ROUNDS = 5


def seconds(workbook: Path, model: Path) -> float:
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "one.txt")).write_text("寒风啃着他的脸，像一把刀。", "utf-8")
        variables = os.environ | {"SAGELIB_CACHE": folder, "SAGELIB_MODELS": str(paths.models())}
        command, started = [sys.executable, "-m", "sagelib", "predict", str(model), str(source)], time.perf_counter()
        subprocess.run(command, cwd=workbook, env=variables, check=True, capture_output=True)
        return time.perf_counter() - started


if __name__ == "__main__":
    other, *models = (Path(name).resolve() for name in sys.argv[1:])
    for model in models:
        rounds = [[seconds(copy, model) for copy in (other, Path(__file__).parents[1])] for _ in range(ROUNDS)]
        theirs, ours = map(statistics.median, zip(*rounds, strict=True))
        print(f"{model.name}: {ours:.1f} s here, and {theirs:.1f} s there: {ours / theirs:.2f} of the time", flush=True)
