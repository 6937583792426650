"""Against the shortcut "像 means metaphor": csr, where every sentence has that word, to train on and judge by."""

from collections.abc import Iterable

import pandas as pd

from sagelib.corpora import select
from sagelib.corpora.overlap import in_hash_order, without_near_copies
from sagelib.errors import UserError
from sagelib.metaphor import NO_SIMILE
from sagelib.metaphor.corpus import read


def csr_sample(count: int, held_out: Iterable[str]) -> pd.DataFrame:
    """Rows of csr's train split, a third of them similes, with no near copy of a held-out text.

    The sample does not depend on the seed.
    """
    rows = without_near_copies(select(read("csr"), "train").fillna({"label": NO_SIMILE}), held_out)
    rows = in_hash_order(rows)
    wanted = {"noun": count // 3, NO_SIMILE: count - count // 3}
    chosen = pd.concat(rows[rows["label"] == label][:number] for label, number in wanted.items())
    if len(chosen) < count:
        raise UserError(f"csr_sentences is {count}, and csr can give only {len(chosen)} of them; ask for fewer")
    return chosen


def simile_rates(rows: pd.DataFrame) -> dict[str, float]:
    """From 0 to 1, for predicted rows of csr."""
    similes, others = rows["predicted"][rows["label"] == "noun"], rows["predicted"][rows["label"] != "noun"]
    return {
        "similes_found": float((similes == "noun").mean()),
        "others_called_noun": float((others == "noun").mean()),
        "others_called_verb": float((others == "verb").mean()),
    }
