"""What an arc edit and a structure search cost, as ratios in one run. Needs ccl2018, spaCy and a saved model.

python benchmarks/edit_and_search.py MODEL
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

import pandas as pd

from sagelib.metaphor.corpus import read, with_trees
from sagelib.metaphor.detector import Detector
from sagelib.syntax.edits import EditedTrees, with_root
from sagelib.syntax.patterns import PATTERNS
from sagelib.syntax.search import search
from sagelib.views.widgets import ModelExplorer


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def edits(model: Detector, corpus: pd.DataFrame) -> None:
    """On 40 random sentences, make the last word the root. The explorer's edit includes saving, effects and drawing."""
    times: dict[str, list[float]] = {"predict": [], "repredict": [], "open": [], "edit": []}
    with tempfile.TemporaryDirectory() as folder:
        explorer = ModelExplorer(model, edits=EditedTrees(folder))
        for tree in [tree for tree in corpus["tree"].sample(frac=1, random_state=0) if tree.heads[-1]][:40]:
            last = len(tree.words)
            times["predict"].append(seconds(model.predict, tree))
            times["open"].append(seconds(explorer.load, tree))
            times["repredict"].append(seconds(explorer.explainer(tree).probabilities, with_root(tree, last)))
            times["edit"].append(seconds(explorer.edit, with_root, last))
            assert explorer.tree == with_root(tree, last)
    predict, repredict, opening, edit = (1000 * statistics.median(values) for values in times.values())
    print(f"new probabilities: {repredict:.1f} ms, {repredict / predict:.3f} of a fresh prediction's {predict:.0f} ms")
    print(f"a whole edit in the explorer: {edit:.1f} ms, {edit / predict:.2f} of a fresh prediction,")
    print(f"  and {edit / opening:.3f} of the {opening:.0f} ms that it takes to open a sentence there")


def searches(corpus: pd.DataFrame) -> None:
    tenfold = pd.concat([corpus] * 10, ignore_index=True)
    for name in PATTERNS:
        once = statistics.median(seconds(partial(search, corpus, name)) for _ in range(3))
        ratio = seconds(search, tenfold, name) / once
        print(f"{name}: {once:.2f} s for {len(corpus):,} trees; ten times as many take {ratio:.1f} times as long")


if __name__ == "__main__":
    detector, parsed = Detector.load(sys.argv[1]), with_trees(read("ccl2018"), "spacy")
    print(detector.hardware)
    edits(detector, parsed)
    searches(parsed)
