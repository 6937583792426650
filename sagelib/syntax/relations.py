"""What each relation of a label scheme means."""

import csv
import functools

from sagelib import paths


@functools.cache
def meanings(scheme: str | None) -> dict[str, str]:
    """Empty for a scheme other than spaCy's or LTP's."""
    with (paths.bundled("data") / "relations.tsv").open(encoding="utf-8", newline="") as file:
        return {
            row["relation"]: row["meaning"] for row in csv.DictReader(file, delimiter="\t") if row["scheme"] == scheme
        }
