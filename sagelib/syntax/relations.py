"""The tags of each label scheme, and what each of its relations means."""

import csv
import functools

from sagelib import paths

TAGS: dict[str | None, list[str]] = {
    "spacy": [
        *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
        *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
    ],
    "ltp": [*"abcdeghijkmn", "nd", "nh", "ni", "nl", "ns", "nt", "nz", *"opqruv", "wp", "ws", "x", "z"],
}


@functools.cache
def meanings(scheme: str | None) -> dict[str, str]:
    """Empty for a scheme other than spaCy's or LTP's."""
    with (paths.bundled("data") / "relations.tsv").open(encoding="utf-8", newline="") as file:
        return {
            row["relation"]: row["meaning"] for row in csv.DictReader(file, delimiter="\t") if row["scheme"] == scheme
        }
