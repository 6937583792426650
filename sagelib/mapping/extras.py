"""The rows that a mapping model needs besides its own corpus. Each has a split that says what it is."""

import pandas as pd

from sagelib import paths
from sagelib.corpora import select
from sagelib.corpora.overlap import in_hash_order, without_near_copies
from sagelib.errors import UserError
from sagelib.mapping.corpus import read
from sagelib.mapping.presets import MappingSettings

LONGEST_FROM_CSR = 90  # characters; a batch's score maps grow with the square of its longest sentence
FIGURES = paths.bundled("data") / "sample" / "figures.jsonl"
REPLAYED_PAIRS = 100


def extra_rows(settings: MappingSettings, scored: list[str]) -> list[pd.DataFrame]:
    """Return the rows that the settings ask for. None is a near copy of a text that the model is scored on."""
    parts = []
    if settings.calibrate and not settings.replay:
        works, essays = read("configure"), read("essays:").dropna(subset="metaphors")
        scored = [*scored, *select(works, "test")["text"], *essays["text"][essays["split"] != "train"]]
        parts.append(without_near_copies(_for_prose(works, essays), scored))
    if settings.csr_sentences:
        parts.insert(0, _from_csr(settings.csr_sentences, scored))
    return parts


def to_replay(settings: MappingSettings) -> pd.DataFrame:
    """Return the sample, and for a calibrated model some minimal pairs too, which read more like literary prose."""
    pairs = [read(FIGURES)[: 2 * REPLAYED_PAIRS]] if settings.calibrate else []
    return pd.concat([read("sample"), *pairs], ignore_index=True)


def _from_csr(count: int, scored: list[str]) -> pd.DataFrame:
    """Return the same rows for every seed."""
    rows = without_near_copies(read("csr:train"), scored)
    rows = in_hash_order(rows[rows["text"].str.len() <= LONGEST_FROM_CSR])
    if len(rows) < count:
        raise UserError(f"csr_sentences is {count}, and csr can give only {len(rows)} of them; ask for fewer")
    return rows[["text", "metaphors"]][:count].assign(split="csr")


def _for_prose(works: pd.DataFrame, essays: pd.DataFrame) -> pd.DataFrame:
    """Return running prose and sentences of our own, and configure's literal sentences, which set the threshold."""
    written = read(FIGURES)
    literal = select(works, "train").query("figurative == False")
    parts = {
        "essays": select(essays, "train"),
        "figures": written[written["pair"].isna()],
        "pairs": written[written["pair"].notna()],
        "configure dev": literal.assign(metaphors=[[] for _ in literal.index]),
    }
    return pd.concat([part[["text", "metaphors"]].assign(split=name) for name, part in parts.items()])
