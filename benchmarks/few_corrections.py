"""What the ready models learn from a few corrected sentences, and what they forget. Needs the corpora named below.

python benchmarks/few_corrections.py [prose | histories]

Labels stand in for the corrections. Training has the default settings of `--from`. Scores are in points.
"""

import sys
import tempfile
from collections.abc import Callable
from typing import Any

import pandas as pd

import sagelib
from sagelib.corpora.rows import documents
from sagelib.mapping.scores import score
from sagelib.views import sample_file

DRAWS, PROSE_DRAWS = 5, 3


def predictor(start: Any, rows: pd.DataFrame) -> Callable[[Any], pd.DataFrame]:
    """Return what predicts these rows with any model on the same frozen encoder, which reads them only once."""
    texts = list(rows["text"])
    examples = start.with_states(list(start.examples(texts)))

    def predict(model: Any) -> pd.DataFrame:
        if model.TASK == "mapping":
            return rows.assign(predicted=model.find(texts, examples, model.threshold, calibrated=True))
        return rows.assign(predicted=list(map(sorted, model.find(texts, examples, documents(rows)))))

    return predict


def is_right(found: pd.DataFrame, column: str) -> pd.Series:
    pairs = zip(found[column], found["predicted"], strict=True)
    return pd.Series([{x[:3] for x in true} == {x[:3] for x in said} for true, said in pairs], found.index)


def tuned(start: Any, rows: pd.DataFrame, column: str) -> tuple[Any, int]:
    """Return a model that learned from these rows, and how many of them it then has exactly right."""
    with tempfile.TemporaryDirectory() as runs:
        model = sagelib.train(start.TASK, rows[["text", column]], start=start, runs=runs)
    return model, int(is_right(model.predict(rows), column).sum())


def say(name: str, results: list[dict[str, float]]) -> None:
    table = pd.DataFrame(results)
    print(name, pd.concat([table, table.mean().to_frame("mean").T]).round(1).to_string(), sep="\n", flush=True)


def measure_prose() -> None:
    start = sagelib.load("prose")
    cmre, works = (predictor(start, sagelib.read(f"{name}:test", "mapping")) for name in ("cmre", "configure"))

    def scores(model: Any) -> pd.Series:
        return 100 * pd.Series({"cmre": score(cmre(model))["pair_f1"], "configure": score(works(model))["sentence_f1"]})

    essay = start.predict(sagelib.read(sample_file("corrections-first.jsonl"), "mapping"))
    dev = start.predict(sagelib.read("cmre:dev", "mapping")[:200])
    plain = start.predict(sagelib.read("configure:train", "mapping").query("figurative == False")[:500])
    plain["metaphors"] = [[] for _ in plain.index]
    before = scores(start)
    print(before.round(1).to_string())
    for name, found, size in [
        ("sample essays", essay, 4),
        ("cmre dev", dev, 4),
        ("rejections", plain, 4),
        ("cmre dev", dev, 30),
    ]:
        wrong = found[~is_right(found, "metaphors")]
        models = (tuned(start, wrong.sample(size, random_state=seed), "metaphors") for seed in range(PROSE_DRAWS))
        say(f"{size} wrong, {name}", [{"learned": count, **scores(model) - before} for model, count in models])


def measure_histories() -> None:
    start = sagelib.load("histories")
    chisiec = predictor(start, sagelib.read("chisiec:test", "ner"))

    def f1(found: pd.DataFrame) -> float:
        return 100 * start.score(found)["f1"]

    before = f1(chisiec(start))
    print(f"chisiec: {before:.1f}")
    rows = sagelib.read("shiji:5.49", "ner").drop_duplicates("text")
    predict = predictor(start, rows)
    found = predict(start)
    for size in (4, 30):
        results = []
        for seed in range(DRAWS):
            own = (found[~is_right(found, "entities")] if size == 4 else found).sample(size, random_state=seed)
            model, count = tuned(start, own, "entities")
            gain = f1(predict(model).drop(own.index)) - f1(found.drop(own.index))
            results.append({"learned": count, "rest of the chapter": gain, "chisiec": f1(chisiec(model)) - before})
        say(f"{size} of 5.49, which has {len(rows)} sentences and an F1 of {f1(found):.1f}", results)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["prose", "histories"]:
        {"prose": measure_prose, "histories": measure_histories}[name]()
