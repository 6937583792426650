"""The Shiji, and our stand-off labels on it."""

import json
from itertools import combinations

import pytest

import sagelib
from sagelib.corpora.shiji import LABELS
from sagelib.errors import UserError
from sagelib.ner.entities import places
from tools.second_standard import labelled_shiji


def records(name):
    return [json.loads(line) for line in (LABELS / name).read_text("utf-8").splitlines()]


def test_the_labels_hold_no_text_and_never_cross_or_share_a_span():
    assert all(file.read_bytes().isascii() for file in LABELS.glob("*.jsonl"))
    for record in records("labels.jsonl"):
        spans = sorted((start, -end) for start, end, *_ in record["entities"])
        assert all(a != b and (b[0] > -a[1] or b[1] >= a[1]) for a, b in combinations(spans, 2))


def test_each_labelled_person_and_holding_is_a_marked_span():
    types = {(r["chapter"], r["paragraph"], *e[:2]): e[2] for r in records("labels.jsonl") for e in r["entities"]}
    for column, kind in {"mentions": "PER", "offices": "OFI"}.items():
        assert {types[r["chapter"], *span[:3]] for r in records("people.jsonl") for span in r[column]} == {kind}


@pytest.mark.full("shiji")
def test_it_is_read_whole_with_the_counts_in_the_docs():
    book = sagelib.read("shiji", "ner")
    assert (book["chapter"].nunique(), len(book), book["text"].str.len().sum()) == (70, 15_245, 305_411)
    assert not book["text"].str.contains("[¶#*<\n]|dating").any()
    labelled = book.dropna(subset="split")
    assert labelled.groupby("chapter")["split"].nunique().tolist() == [1] * 38
    depths = labelled["entities"].map(lambda own: [place.depth > 0 for place in places(own).values()])
    assert {split: (len(own.sum()), sum(own.sum())) for split, own in depths.groupby(labelled["split"])} == {
        "dev": (1850, 183),
        "test": (1992, 187),
        "train": (13380, 1499),
    }
    assert list(sagelib.read("shiji:5.21")["text"]) == list(sagelib.read("shiji:廉頗藺相如列傳")["text"])
    with pytest.raises(UserError, match=r"no chapter '21'; .* from 5\.1 伯夷列傳 to 5\.70"):
        sagelib.read("shiji:21")


@pytest.mark.full("shiji")
def test_the_second_standard_only_makes_people_of_offices_and_times_of_states():
    first, second = (labelled_shiji(in_context=in_context)["entities"].sum() for in_context in (False, True))
    assert [entity[:2] for entity in first] == [entity[:2] for entity in second]
    changes = {(a.type, b.type) for a, b in zip(first, second, strict=True) if a != b}
    assert changes == {("OFI", "PER"), ("LOC", "TIME")}
