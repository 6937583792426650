"""How often a join of two names is right, and an office's holder, by the model-labelled dev or test chapters of shiji.

python benchmarks/people_and_offices.py MODEL SPLIT

It gives each score from the model's marks, as a user gets it, and from the labels' marks, which tries the rules alone.
"""

import json
import sys
from collections import Counter, defaultdict

import pandas as pd

import sagelib
from sagelib.corpora.shiji import LABELS
from sagelib.ner.history import find_offices, find_people

RECORDS = [json.loads(line) for line in (LABELS / "people.jsonl").read_text("utf-8").splitlines()]
PERSON_AT = {(r["chapter"], *mention[:3]): mention[3] for r in RECORDS for mention in r["mentions"]}
HELD = {(r["chapter"], *office) for r in RECORDS for office in r["offices"]}


def spans(table: pd.DataFrame, column: str) -> list[tuple[str, int, int, int]]:
    """Return each row's chapter, paragraph, and first and last character there."""
    starts = table["offset"] + table["start_idx"]
    ends = starts + table[column].str.len() - 1
    return list(zip(table["chapter"].str.split().str[0], table["paragraph"], starts, ends, strict=True))


def scores(rows: pd.DataFrame, column: str) -> dict[str, tuple[int, int]]:
    """A name means the person whom most of its mentions do. A join of a mention that is no person is wrong."""
    named = find_people(rows, column=column)
    named["person"] = named["person"].str.partition(" (")[0]  # without its chapter
    named["truth"] = pd.Series(map(PERSON_AT.get, spans(named, "name")), dtype=object)
    votes = defaultdict[tuple[str, str], Counter[int]](Counter)
    for mention in named.dropna(subset="truth").itertuples():
        votes[mention.chapter, mention.name][mention.truth] += 1
    meant = {name: own.most_common(1)[0][0] for name, own in votes.items()}
    joins = named[named["reason"] != ""]
    joins = joins.assign(right=[meant.get((x.chapter, x.person), -1) == x.truth for x in joins.itertuples()])
    held = find_offices(rows, named, column)
    holders = map(meant.get, zip(held["chapter"], held["person"], strict=True))
    found = {(*span, holder) for span, holder in zip(spans(held, "office"), holders, strict=True)}
    true = {office for office in HELD if office[0] in set(rows["chapter"].str.split().str[0])}
    distinct = joins.groupby(["chapter", "name", "person"])["right"].mean() > 0.5
    short = named.dropna(subset="truth").query("name.str.len() == 1")
    return {
        "joined mentions that are right": (joins["right"].sum(), len(joins)),
        "distinct joins that are right": (distinct.sum(), len(distinct)),
        "true names of one character that are joined": ((short["reason"] != "").sum(), len(short)),
        "offices with the right holder": (len(found & true), len(held)),
        "true holdings that are found": (len(found & true), len(true)),
    }


if __name__ == "__main__":
    chapters = sagelib.load(sys.argv[1]).predict(sagelib.read(f"shiji:{sys.argv[2]}", "ner"))
    for column in ("predicted", "entities"):
        for name, (right, total) in scores(chapters, column).items():
            print(f"{column}: {name}: {right} of {total}, {right / total:.1%}")
