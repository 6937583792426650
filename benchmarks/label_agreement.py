"""How far the two independent labellings of the test works of essays agree. Needs that corpus.

python benchmarks/label_agreement.py

The second is scored against the first, as a model would be. Both are one language model's.
"""

import pandas as pd
from sklearn.metrics import cohen_kappa_score

import sagelib
from sagelib.corpora.essays import essays
from sagelib.corpora.public import CORPORA
from sagelib.mapping.scores import score


def labelled_in(file: str) -> pd.DataFrame:
    records = [record for record in essays(CORPORA["essays"].checked_folder(), file) if record["split"]]
    return sagelib.read(pd.DataFrame(records), "mapping")


if __name__ == "__main__":
    first, second = labelled_in("test-first.jsonl"), labelled_in("test-second.jsonl")
    result = score(first.assign(predicted=second["metaphors"]))
    result["sentence_kappa"] = cohen_kappa_score(first["metaphors"].map(bool), second["metaphors"].map(bool))
    for name in (
        "sentence_kappa",
        "source_f1",
        "target_accuracy",
        "construction_accuracy",
        "domain_accuracy",
        "pair_f1",
    ):
        print(f"{name}: {result[name]:.3f}")
    print("Sentences that differ in anything:", (first["metaphors"] != second["metaphors"]).sum())
